#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <recount/runtime.hpp>

namespace recount {

// An engine and a runtime for a host's tests, on a manual clock and a journal in memory.
// Reconcilers run only inside its calls, on the test's own thread, so a test does the same every
// time. <recount/matchers.hpp> has matchers for GoogleTest.
class TestKit {
 public:
  static constexpr Time start = std::chrono::sys_days(std::chrono::year(2026) / 1 / 1);

  // `add_reconcilers` is called now, and at each restart.
  explicit TestKit(Rules rules, std::function<void(Runtime&)> add_reconcilers = {});
  TestKit(const TestKit&) = delete;
  TestKit& operator=(const TestKit&) = delete;
  ~TestKit() = default;

  [[nodiscard]] Engine& engine() { return engine_.value(); }
  [[nodiscard]] Engine* operator->() { return &engine(); }
  [[nodiscard]] Runtime& runtime() { return runtime_.value(); }
  [[nodiscard]] Time now() const { return now_; }

  // Runs reconcilers until none is due, and returns how many passes that took.
  std::size_t run_until_idle() { return runtime().run_until_idle(); }
  // Moves the clock. It stops at each timer and each delayed pass on the way, and runs until idle.
  void advance(Duration duration);

  // Opens the same journal with a new engine and runtime, after `downtime` in which nothing runs.
  // Handles stay valid; subscriptions do not.
  void restart(Duration downtime = {});
  // Likewise under other rules, as a new release would. A handle whose Kind they lack is then gone.
  void restart(Rules rules);

  // What reconcilers have thrown.
  [[nodiscard]] const std::vector<Runtime::Failure>& failures() const { return failures_; }
  // Replays the journal, and puts into words each difference that shows a machine to be impure.
  [[nodiscard]] std::vector<std::string> replay_differences();

 private:
  Rules rules_;
  std::function<void(Runtime&)> add_reconcilers_;
  std::shared_ptr<journal::Store> store_;
  Time now_ = start;
  std::vector<Runtime::Failure> failures_;
  std::optional<Engine> engine_;
  std::optional<Runtime> runtime_;
};

}  // namespace recount
