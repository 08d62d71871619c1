#ifndef MODEL_H
#define MODEL_H

enum { HEIGHT, CENTRE, WIDTH, BACKGROUND, DECAY, PARAMETERS };

struct point {
  double energy, rate, error;
};

// Sets the residuals, and returns half the sum of their squares.
double misfit(int count, const double *p, const struct point *points, double *residuals);

#endif
