#include <gad/diagnostics.h>
