#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include <recount/journal_entry.hpp>

namespace recount {

namespace core {
class EntryReader;
class EngineImpl;
}  // namespace core

// Reads a journal's durable records in order, with no gaps, as they come. It reads them from the
// journal itself, so it holds no queue, and falling behind costs nobody else anything.
// One thread at a time may use it, and it must not outlive its engine.
class Subscription {
 public:
  Subscription(Subscription&& other) noexcept;
  Subscription& operator=(Subscription&& other) noexcept;
  ~Subscription();

  // Nothing if no record came in that much real time, or if `stop` was requested.
  [[nodiscard]] std::optional<JournalEntry> next(Duration timeout = {},
                                                 const std::stop_token& stop = {});
  // The last record that `next` gave, or else the one that it started after.
  [[nodiscard]] Sequence position() const;

  // Moves its cursor to `position`, and returns once that is durable. After a crash, what was read
  // since the last call is read again. Throws UsageError if it was not subscribed by name.
  void acknowledge();

 private:
  friend class Engine;
  Subscription(core::EngineImpl& live, Sequence after);

  core::EngineImpl* live_;
  std::unique_ptr<core::EntryReader> reader_;
  std::string cursor_;
};

}  // namespace recount
