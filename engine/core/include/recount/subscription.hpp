#pragma once

// Subscriptions, through which a host follows every record of its journal. `Engine::subscribe`
// creates them.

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

// Reads a journal's durable records in order, with no gaps, including records that are written
// later. It reads from the journal itself and holds no queue, so a slow subscriber costs no memory
// and delays no writer. One thread at a time may use a subscription, and it must not outlive its
// engine.
class Subscription {
 public:
  Subscription(Subscription&& other) noexcept;
  Subscription& operator=(Subscription&& other) noexcept;
  ~Subscription();

  // Returns the next record, and blocks for up to `timeout` of real time if there is none yet.
  // Returns nothing on a timeout or a stop request. Throws PrunedError if the record has been
  // pruned, OutcomeUnknown if the engine has failed, and UsageError inside a batch or once the
  // engine is closed. If it throws, the position stays where it was.
  [[nodiscard]] std::optional<JournalEntry> next(Duration timeout = {},
                                                 const std::stop_token& stop = {});
  // The last record that `next` returned. At first, the record that the subscription starts after.
  [[nodiscard]] Sequence position() const;

  // Moves the cursor to `position`, and blocks until that is durable. After a crash, the records
  // that were read since the last acknowledgement are delivered again. Throws UsageError if the
  // subscription has no named cursor, or inside a batch.
  //
  // A cursor serves one subscriber. If it has been dropped, or another subscription has moved it
  // since this one began or last acknowledged, the call throws UsageError and changes nothing.
  void acknowledge();

 private:
  friend class Engine;
  Subscription(core::EngineImpl& impl, Sequence after);

  core::EngineImpl* impl_;
  std::unique_ptr<core::EntryReader> reader_;
  std::string cursor_;       // The cursor's name, or empty.
  Sequence acknowledged_{};  // Where this subscription found or last put the cursor.
};

}  // namespace recount
