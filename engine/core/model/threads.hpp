#pragma once

// Runs one piece of work on several threads, and waits for it.

#include <cstddef>
#include <future>
#include <vector>

namespace recount::core {

// Calls `work(0)` on this thread, and `work(1)` to `work(count - 1)` on threads of their own. If a
// thread cannot be started, its call runs on this thread afterwards, so no call may wait for
// another. Once no call is running, rethrows the exception of the first call that threw.
void run_on_threads(std::size_t count, const auto& work) {
  std::vector<std::future<void>> others;
  for (std::size_t number = 1; number < count; ++number)
    others.push_back(std::async([&work, number] { work(number); }));
  work(std::size_t{0});
  for (std::future<void>& other : others) other.get();
}

}  // namespace recount::core
