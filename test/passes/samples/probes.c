// gadc: --diagnostics=fit/*
#include <gad/diagnostics.h>

double watched(double a) { return GAD_DIAGNOSTIC("fit/square", a * a, GAD_MAX); }
