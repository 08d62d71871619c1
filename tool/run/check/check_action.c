#include "tool/run/check/check_action.h"

#include <math.h>

#include "tool/driver/process.h"
#include "tool/run/check/check_report.h"
#include "tool/run/check/kinks.h"

Status run_check(Run *run) {
  check_choose_modes(run);
  Program program;
  Baseline baseline;
  Status status = STATUS_FAILED;
  if (program_derive(&program, run, run->options->settings) && program_start(&program) &&
      baseline_measure(&program, &baseline)) {
    const char *obstacle = check_obstacle(run, &baseline);
    Check check = obstacle ? (Check){.result = CHECK_INCONCLUSIVE, .worst_error = NAN}
                           : check_program(&program, &baseline);
    obstacle = obstacle ? obstacle : check_gpu_failure(run, &check);
    status = obstacle || check.result == CHECK_WRONG ? STATUS_FAILED : STATUS_DONE;
    LocationList kinks = obstacle ? (LocationList){0} : kinks_locate(&check);
    if (interrupt_count() == 0) {
      (run->options->run.prints_json ? print_check_json : print_check)(run, &baseline, &check,
                                                                       kinks, obstacle);
    }
  }
  program_stop(&program);
  return status;
}
