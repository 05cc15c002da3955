#pragma once

#include <algorithm>
#include <cstddef>
#include <future>
#include <utility>

#include <recount/rules.hpp>

namespace recount::incident {

// Starts the work on a thread of its own if the rules allow a second thread. Otherwise the work
// runs when its result is asked for. The future's destructor waits for work that has started.
[[nodiscard]] auto in_background(const Rules& rules, auto work) {
  return std::async(rules.threads() > 1 ? std::launch::async : std::launch::deferred,
                    std::move(work));
}

// Returns the rules with a limit that leaves one thread free for `in_background`.
[[nodiscard]] inline Rules with_one_thread_less(Rules rules) {
  return rules.limit_threads(std::max<std::size_t>(rules.threads() - 1, 1));
}

}  // namespace recount::incident
