#pragma once

// Decides which of two lists was taken first. A dump has no time of its own, and its newest
// timestamp can even go back when an object is deleted, so the decision weighs several kinds of
// evidence.

#include <compare>

#include "engine/capture/dumps/dump_list.hpp"

namespace recount::capture {

// What is known about two lists apart from their content. Each member is `less` if it says that the
// first list is the earlier one, and `unordered` if it says nothing.
struct OuterOrder {
  std::partial_ordering measured = std::partial_ordering::unordered;
  // By the times at which their bundles were collected.
  std::partial_ordering bundles = std::partial_ordering::unordered;
  // By their positions in one file, or by the order in which they were imported.
  std::partial_ordering saved = std::partial_ordering::unordered;
};

struct ListOrder {
  // `less` if the first list is the earlier one. `unordered` if nothing shows that time passed
  // between them, as for two parts of one dump.
  std::partial_ordering order = std::partial_ordering::unordered;
  // The later list has lower resourceVersions.
  bool versions_go_back = false;
  // Some evidence says that the list that is taken as the earlier one is really the later one.
  bool is_disputed = false;
};

[[nodiscard]] ListOrder compare_lists(const DumpList& first, const DumpList& second,
                                      const OuterOrder& outer);

}  // namespace recount::capture
