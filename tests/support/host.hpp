#pragma once

// An engine on a real journal, for tests that reopen the journal or inspect its files.

#include <memory>
#include <string>
#include <vector>

#include <recount/engine.hpp>

#include "tests/support/scratch.hpp"

namespace recount::test {

// The time at which the manual clock starts.
inline constexpr Time start = std::chrono::sys_days(std::chrono::year(2026) / 1 / 1);

// Owns an engine, its manual clock and a journal in a temporary folder.
class Host {
 public:
  explicit Host(Rules rules) { reopen(std::move(rules)); }

  // Closes the engine and opens the journal again. Existing handles become invalid.
  void reopen(Rules rules, std::uint64_t snapshot_interval = 100'000) {
    close();
    engine_ = std::make_unique<Engine>(
        folder(),
        Engine::Options{.rules = std::move(rules),
                        .clock = [this] { return now; },
                        .snapshot_interval = snapshot_interval,
                        .log = [this](const LogMessage& message) { log.push_back(message); }});
  }
  void close() { engine_.reset(); }

  // Moves the clock, and fires the timers.
  void advance(Duration duration) {
    now += duration;
    engine_->tick();
  }

  Engine* operator->() const { return engine_.get(); }
  Engine& operator*() const { return *engine_; }
  [[nodiscard]] std::string folder() const { return scratch / "journal"; }
  // The texts that have been logged for one event, oldest first.
  [[nodiscard]] std::vector<std::string> logged(std::string_view event) const {
    std::vector<std::string> texts;
    for (const LogMessage& message : log) {
      if (message.event == event) texts.push_back(message.text);
    }
    return texts;
  }

  Time now = start;
  Scratch scratch;
  std::vector<LogMessage> log;

 private:
  std::unique_ptr<Engine> engine_;
};

}  // namespace recount::test
