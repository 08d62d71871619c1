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

Outcome gad_unmoved_outcome(const Trial *trial, int count) {
  return count == 0 && trial->alpha >= 1 ? SEARCH_UNMOVED : SEARCH_ROUND_OFF;
}
