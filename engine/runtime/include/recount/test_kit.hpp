#pragma once

// TestKit, which lets a host test its machines and reconcilers without real time or threads.

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <recount/runtime.hpp>

namespace recount {

// Owns an engine and a runtime that run on a manual clock and a temporary journal. Reconcilers run
// only inside the kit's calls, on the calling thread, so a test behaves the same way every time.
// Use a kit from one thread. No call waits for real time to pass, and any call may throw the errors
// that the Engine class lists. <recount/matchers.hpp> has matchers for GoogleTest.
class TestKit {
 public:
  // The time on the clock of a new kit.
  static constexpr Time start = std::chrono::sys_days(std::chrono::year(2026) / 1 / 1);

  // Opens an empty journal. `add_reconcilers` is called now, and again after each restart.
  explicit TestKit(Rules rules, std::function<void(Runtime&)> add_reconcilers = {});
  TestKit(const TestKit&) = delete;
  TestKit& operator=(const TestKit&) = delete;
  ~TestKit() = default;

  // The engine. `kit->create<Volume>(...)` is short for `kit.engine().create<Volume>(...)`.
  [[nodiscard]] Engine& engine() { return engine_.value(); }
  [[nodiscard]] Engine* operator->() { return &engine(); }
  // The runtime. Do not call its `start`; the kit runs the passes.
  [[nodiscard]] Runtime& runtime() { return runtime_.value(); }
  // The time on the manual clock.
  [[nodiscard]] Time now() const { return now_; }

  // Runs reconcilers until no pass is due, without moving the clock, and returns the number of
  // passes. Throws UsageError if a resource never stops asking for passes.
  std::size_t run_until_idle() { return runtime().run_until_idle(); }
  // Moves the clock forward. The clock stops at each timer and each delayed pass on the way, and
  // the reconcilers run until idle at each stop. Throws like `run_until_idle`.
  void advance(Duration duration);

  // Closes the engine and the runtime, lets `downtime` pass with nothing running, and opens the
  // same journal again. Subscriptions become invalid. Handles stay valid, except for those whose
  // creation was rolled back.
  void restart(Duration downtime = {});
  // Restarts under other rules, as a new release of the host would. A handle whose Kind is not in
  // the new rules then acts as if its resource had been removed. Throws VersionError if the rules
  // cannot open the journal.
  void restart(Rules rules);

  // Every exception that a reconciler has thrown, oldest first, including those before a restart.
  [[nodiscard]] const std::vector<Runtime::Failure>& failures() const { return failures_; }
  // Everything that the engine and the runtime have logged, oldest first.
  [[nodiscard]] const std::vector<LogMessage>& log() const { return log_; }
  // Replays the journal, and describes each result that differs from the original run under the
  // same rules. A difference means that a machine is not pure, so tests should expect an empty
  // list.
  [[nodiscard]] std::vector<std::string> replay_differences();

 private:
  Rules rules_;
  std::function<void(Runtime&)> add_reconcilers_;
  std::shared_ptr<journal::Store> store_;
  Time now_ = start;
  std::vector<Runtime::Failure> failures_;
  std::vector<LogMessage> log_;
  std::optional<Engine> engine_;
  std::optional<Runtime> runtime_;
};

}  // namespace recount
