// Remarks on what the analyses could not prove, made from the reasons that they return.
#include "analyses/loop.h"
#include "tool/derive/sweep.h"

void remark_on_uncounted_loop(const Context *context, const Instruction *loop) {
  Count count = loop_count(loop);
  if (!wants_remark(context, ANALYSIS_LOOP, loop) || count.verdict == COUNT_PROVED) {
    return;
  }
  static const struct {
    const char *noun, *cause, *advice;
  } texts[] = {
      [COUNT_LEAVES_EARLY] = {"it", "can be left early here",
                              "find where it ends in a loop of its own, and this one"},
      [COUNT_TEST_NOT_BOUND] = {"its test", "does not compare an integer index with a bound",
                                "run it a number of times that is known beforehand, and it"},
      [COUNT_FLOATING_INDEX] = {"its index", "is a floating value",
                                "count with an integer and compute the value from that, and it"},
      [COUNT_BOUND_CHANGES] = {"its bound", "changes here",
                               "give the loop a bound that nothing writes, and it"},
      [COUNT_UNEVEN_STEP] = {"its index", "changes here by an amount that is not a constant",
                             "step the index once, by a constant, and it"},
      [COUNT_MAY_WRAP] = {"its index", "may wrap round before this test fails",
                          "use an int or long index that moves towards its bound, and it"},
  };
  const char *name =
      count.subject && count.verdict != COUNT_TEST_NOT_BOUND ? count.subject->name : NULL;
  report_remark(context->diagnostics, 1001, "loop", loop->location,
                "this loop counts its iterations at run time");
  report_note(context->diagnostics, count.cause, "%s%s%s%s %s", texts[count.verdict].noun,
              name ? " '" : "", name ? name : "", name ? "'" : "", texts[count.verdict].cause);
  report_note(context->diagnostics, loop->location, "%s needs no counter",
              texts[count.verdict].advice);
}
