#pragma once

// The interface through which the engine runs one resource's machine without knowing its types.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include <recount/detail/definition.hpp>
#include <recount/detail/status_entry.hpp>
#include <recount/name.hpp>

namespace recount {

class Context;
class Decoder;
class Encoder;
class Report;

namespace detail {

// A set of one machine's states. Bit n stands for `Definition::states[n]`.
using StateSet = std::uint64_t;

// The state of one `After` or `At` timer.
struct Timer {
  std::optional<Time> deadline;
  bool has_fired = false;  // for this deadline

  void serialize(auto& archive) { archive(deadline, has_fired); }
  bool operator==(const Timer&) const = default;
};

// A Child<K> event with the type of the summaries erased.
struct ChildUpdate {
  const Name& name;
  const void* before = nullptr;
  const void* after = nullptr;
  std::optional<Origin> created;
};

// Receives each change of a child's summary, and passes it on to the child's parents.
class ParentSink {
 public:
  virtual void notify(const void* before, const void* after) const = 0;

 protected:
  ~ParentSink() = default;
};

// An encoded event.
struct StoredEvent {
  std::size_t position = 0;  // its index in `Definition::events`
  std::uint32_t version = 0;
  std::string_view bytes;
};

// The state of one resource's machine: its states, data, timers and last status. TypedInstance
// implements it for each machine. A ResourcePool owns the instance.
class Instance {
 public:
  virtual ~Instance() = default;

  // `clone` and `restore_from` implement undo. `other` must be an instance of the same machine.
  [[nodiscard]] virtual std::unique_ptr<Instance> clone() const = 0;
  virtual void restore_from(Instance&& other) = 0;
  // Whether the data, states and timers are equal to those of `other`.
  [[nodiscard]] virtual bool same_as(const Instance& other) const = 0;

  // Enters the initial states, and starts their `After` timers.
  virtual void start(const Context& context) = 0;
  // After a change of rules, starts the `After` timers that the current states have gained, and
  // stops those that they have lost.
  virtual void sync_countdowns(const Context& context) = 0;
  // These three run one event through the table, and return whether a row took it. `event` and
  // `timer` are indexes into the Definition's `events` and `timers`.
  virtual bool send(const StoredEvent& event, Decoder& decoder, const Context& context) = 0;
  virtual bool send_child_update(std::size_t event, const ChildUpdate& update,
                                 const Context& context) = 0;
  virtual bool fire(std::size_t timer, const Context& context) = 0;
  // Runs the `Then` rows until none matches, updates the `At` timers, and calls `refresh_summary`.
  virtual void run_to_completion(const Context& context, const ParentSink* parents) = 0;
  // Recomputes the summary. If it changed, notifies `parents`, unless that is null.
  virtual void refresh_summary(const ParentSink* parents) = 0;
  // Runs the machine's `retally`, if it has one.
  virtual void retally(const Context& context) = 0;

  // Starts loading the heap memory of the data and the status into the processor's cache.
  virtual void prefetch_heap() const = 0;

  virtual void report(Report& report) const = 0;
  [[nodiscard]] virtual const void* data() const = 0;
  [[nodiscard]] virtual const void* summary() const = 0;
  virtual void save_data(Encoder& encoder) const = 0;
  virtual void load_data(std::uint32_t version, std::string_view bytes, Decoder& decoder) = 0;
  // These two require `Definition::summary_schema`. The summary is the one that the parents were
  // last sent, which after `load_summary` may differ from what the machine now computes.
  virtual void save_summary(Encoder& encoder) const = 0;
  virtual void load_summary(std::string_view bytes, Decoder& decoder) = 0;
  [[nodiscard]] virtual bool has_current_summary() const = 0;
  // `other` must be an instance of the same machine.
  [[nodiscard]] virtual bool has_same_summary(const Instance& other) const = 0;
  // In the same order as `Definition::timers`.
  [[nodiscard]] virtual std::span<Timer> timers() = 0;

  StateSet states = 0;        // one state of each region
  Generation generation = 0;  // stays 0 unless a host drives the resource
  // `header` and `entries` are the status as of the last change, with its conditions stamped.
  [[no_unique_address]] StatusHeader header;
  // The spec has changed, and no event with `observes_spec` has been taken since.
  bool spec_unobserved = false;
  // Notes that the engine adds to the status, such as that a timer threw, separated by NUL
  // characters. The next event clears them.
  StringId engine_notes{};
  [[no_unique_address]] StatusEntries entries;

 protected:
  Instance() = default;
  Instance(const Instance&) = default;
  Instance& operator=(Instance&&) = default;
};

}  // namespace detail
}  // namespace recount
