// libgad: minimizes objectives whose gradients gadc generates.
//
//   gad_callbacks callbacks = {.size = sizeof callbacks, .value_gradient = evaluate};
//   gad_problem *problem = gad_problem_create(GAD_DOUBLE, &callbacks, &data);
//   gad_problem_add(problem, "w", w, n);
//   gad_error error;
//   gad_optimizer *optimizer = gad_optimizer_create(problem, NULL, &error);
//   if (optimizer) {
//     gad_solve(optimizer);
//   }
//   puts(optimizer ? gad_get_status(optimizer)->message : error.message);
//   gad_optimizer_destroy(optimizer);
//   gad_problem_destroy(problem);
//
// A handle belongs to one thread at a time; separate handles share nothing. Every `_destroy`
// accepts null, and every `gad_error *` may be null.
#ifndef GAD_GAD_H
#define GAD_GAD_H

#include <gad/base.h>
#include <gad/diagnostics.h>
#include <gad/observer.h>
#include <gad/optimizer.h>
#include <gad/problem.h>
#include <gad/profile.h>
#include <gad/recorder.h>
#include <gad/uncertainty.h>

#endif
