#include <gad/recorder.h>
