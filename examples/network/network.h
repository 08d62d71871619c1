#ifndef NETWORK_H
#define NETWORK_H

// Each hidden unit has a slope, a bias and an output weight.
enum { UNITS = 8, WEIGHTS = 3 * UNITS };

#endif
