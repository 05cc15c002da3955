#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <boost/container/small_vector.hpp>

#include <recount/detail/definition.hpp>
#include <recount/name.hpp>
#include <recount/status.hpp>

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
  bool spent = false;  // it has fired for this deadline

  void serialize(auto& archive) { archive(deadline, spent); }
  bool operator==(const Timer&) const = default;
};

// What the engine stamps on a condition.
struct ConditionStamp {
  std::optional<Time> since;
  Generation generation = 0;

  void serialize(auto& archive) { archive(since, generation); }
};

// A child's change, with the types erased.
struct News {
  const Name& name;
  const Instance* before = nullptr;
  const Instance* after = nullptr;
  std::optional<Origin> created;
};

// The state of one resource's machine. `define` supplies the typed half.
class Instance {
 public:
  virtual ~Instance() = default;

  [[nodiscard]] virtual std::unique_ptr<Instance> clone() const = 0;
  // Compares data, states and timers with an instance of the same machine.
  [[nodiscard]] virtual bool same_as(const Instance& other) const = 0;

  // Enters the initial states.
  virtual void start(const Context& context) = 0;
  // These three return whether a row took the event.
  virtual bool send(std::size_t event, std::uint32_t version, std::string_view bytes,
                    Decoder& decoder, const Context& context) = 0;
  virtual bool tell(std::size_t event, const News& news, const Context& context) = 0;
  virtual bool fire(std::size_t timer, const Context& context) = 0;
  // Runs the eventless rows until none matches, and sets the timers that follow from the data.
  virtual void settle(const Context& context) = 0;
  // Brings the summary up to date, and returns whether it changed.
  virtual bool publish() = 0;

  virtual void report(Report& report) const = 0;
  [[nodiscard]] virtual const void* data() const = 0;
  [[nodiscard]] virtual const void* summary() const = 0;
  virtual void save_data(Encoder& encoder) const = 0;
  virtual void load_data(Decoder& decoder) = 0;
  // By their position in the Definition.
  [[nodiscard]] virtual std::span<Timer> timers() = 0;

  void add_caveat(std::string text) {
    if (std::ranges::find(caveats, text) == caveats.end()) caveats.push_back(std::move(text));
  }

  StateSet states = 0;
  Generation generation = 0;           // stays 0 unless a host drives the resource
  Generation observed_generation = 0;  // as of the last event that was not a change of spec
  // One for each condition that `report` now gives, in its order.
  boost::container::small_vector<ConditionStamp, 2> stamps;
  // Notes from the engine, such as that a timer threw. They last until the next event.
  std::vector<std::string> caveats;

 protected:
  Instance() = default;
  Instance(const Instance&) = default;
};

// As much of a resource as its machine may see.
struct Node {
  const Definition* machine = nullptr;  // null if this build lacks it
  std::unique_ptr<Instance> instance;   // likewise
  Origin origin{};
  Name name;
  std::map<Incarnation, Node*> children;
};

}  // namespace detail
}  // namespace recount
