#pragma once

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

// A set of one machine's states, by their position in its Definition.
using StateSet = std::uint64_t;

struct Timer {
  std::optional<Time> deadline;
  bool has_fired = false;  // it has fired for this deadline

  void serialize(auto& archive) { archive(deadline, has_fired); }
  bool operator==(const Timer&) const = default;
};

// A change of a child's summary, with the types erased.
struct ChildUpdate {
  const Name& name;
  const void* before = nullptr;
  const void* after = nullptr;
  std::optional<Origin> created;
};

class ParentSink {
 public:
  virtual void notify(const void* before, const void* after) const = 0;

 protected:
  ~ParentSink() = default;
};

// An event as it is stored.
struct StoredEvent {
  std::size_t position = 0;
  std::uint32_t version = 0;
  std::string_view bytes;
};

// The state of one resource's machine. `define` supplies the typed half.
class Instance {
 public:
  virtual ~Instance() = default;

  // These three take or give an instance of the same machine.
  [[nodiscard]] virtual std::unique_ptr<Instance> clone() const = 0;
  virtual void restore_from(Instance&& other) = 0;
  // Compares data, states and timers.
  [[nodiscard]] virtual bool same_as(const Instance& other) const = 0;

  // Enters the initial states.
  virtual void start(const Context& context) = 0;
  // Under new rules: starts the countdowns that its states have gained, and stops those they lost.
  virtual void sync_countdowns(const Context& context) = 0;
  // These three return whether a row took the event.
  virtual bool send(const StoredEvent& event, Decoder& decoder, const Context& context) = 0;
  virtual bool send_child_update(std::size_t event, const ChildUpdate& update,
                                 const Context& context) = 0;
  virtual bool fire(std::size_t timer, const Context& context) = 0;
  // Runs the eventless rows until none matches, sets the timers that follow from the data, and then
  // publishes.
  virtual void run_to_completion(const Context& context, const ParentSink* parents) = 0;
  // Brings the summary up to date, and tells the audience, if there is one, of any change.
  virtual void refresh_summary(const ParentSink* parents) = 0;

  virtual void report(Report& report) const = 0;
  [[nodiscard]] virtual const void* data() const = 0;
  [[nodiscard]] virtual const void* summary() const = 0;
  virtual void save_data(Encoder& encoder) const = 0;
  virtual void load_data(std::uint32_t version, std::string_view bytes, Decoder& decoder) = 0;
  // By their position in the Definition.
  [[nodiscard]] virtual std::span<Timer> timers() = 0;

  StateSet states = 0;
  Generation generation = 0;  // stays 0 unless a host drives the resource
  // Its status as of the last change, stamps included.
  [[no_unique_address]] StatusHeader header;
  bool spec_unobserved = false;  // no event has shown yet that the present spec was seen
  // Notes from the engine, such as that a timer threw, with a NUL between each two. They last until
  // the next event.
  StringId engine_notes{};
  [[no_unique_address]] StatusEntries entries;

 protected:
  Instance() = default;
  Instance(const Instance&) = default;
  Instance& operator=(Instance&&) = default;
};

}  // namespace detail
}  // namespace recount
