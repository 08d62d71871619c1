#include "search/search.h"

const Search *gad_find_search(gad_search search) {
  static const Search *const searches[] = {[GAD_SEARCH_STATIC] = &gad_static_search,
                                           [GAD_SEARCH_BACKTRACKING] = &gad_backtracking_search,
                                           [GAD_SEARCH_WOLFE] = &gad_wolfe_search};
  return (size_t)search < sizeof searches / sizeof *searches ? searches[search] : NULL;
}

const char *gad_search_name(gad_search search) {
  const Search *found = gad_find_search(search);
  return found ? found->name : search == GAD_SEARCH_DEFAULT ? "default" : NULL;
}

Outcome gad_run_search(gad_optimizer *optimizer, double slope, double first, bool is_last,
                       Trial *trial) {
  if (optimizer->search->needs_descent && !(slope < 0 && isfinite(slope))) {
    return slope == 0 ? SEARCH_ROUND_OFF : SEARCH_FAILED;
  }
  Line line = {
      .value = optimizer->status.value,
      .slope = slope,
      .is_last = is_last,
      .longest = fmin(optimizer->options.max_step, gad_space_longest_step(&optimizer->space)),
      .noise = gad_noise(optimizer),
  };
  line.first = fmin(first, line.longest);
  return optimizer->search->run(optimizer, &line, trial);
}

Outcome gad_unmoved_outcome(const Trial *trial, int count, int halvings) {
  if (halvings > 0 && halvings == count) {
    return SEARCH_NON_FINITE;
  }
  return count == 0 && trial->alpha >= 1 ? SEARCH_UNMOVED : SEARCH_ROUND_OFF;
}

Outcome gad_exhausted_outcome(const Line *line, const Trial *trial) {
  return gad_trial_is_in_noise(line, trial) ? SEARCH_ROUND_OFF : SEARCH_FAILED;
}
