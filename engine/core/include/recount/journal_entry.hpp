#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <recount/detail/definition.hpp>
#include <recount/name.hpp>
#include <recount/status.hpp>

namespace recount {

enum class RecordType : std::uint8_t {
  create,
  event,
  link,
  remove,
  tick,      // a deadline passed
  reported,  // a cluster's controller wrote a status; only captures have these and the next
  coverage,  // the capture missed something
  ruleset,   // the journal was opened under other rules
  key,       // the outcome of the send before it, under its idempotency key
};
constexpr auto names(RecordType /*unused*/) {
  return std::array{"create",   "event",    "link",    "remove", "tick",
                    "reported", "coverage", "ruleset", "key"};
}

// One record, with all that it changed. It is a plain value, which may outlive its engine.
class JournalEntry {
 public:
  // One field of a status took a new value.
  struct Transition {
    Name name;
    Incarnation incarnation{};
    // "state", "state[1]" for the second region, "health", "generation", a count's name, a
    // condition's type, or that type with ".reason", ".message" and so on.
    std::string field;
    std::variant<std::monostate, std::int64_t, std::string> value;  // nothing if it is now absent
    std::string timer;                                              // that caused it, if one did
    Incarnation child{};                                            // likewise
  };

  JournalEntry() = default;
  JournalEntry(const detail::EventType* event_type, std::uint32_t version, std::string bytes)
      : event_type_(event_type), version_(version), bytes_(std::move(bytes)) {}

  // Its event, if that is an Event or an earlier version of it.
  template <class Event>
  [[nodiscard]] std::optional<Event> as() const {
    if (event_type_ == nullptr || event_type_->identity != &Event::tag) return std::nullopt;
    Event decoded{};
    event_type_->decode(version_, bytes_, &decoded);
    return decoded;
  }

  Sequence sequence{};
  Time time{};
  RecordType type{};
  Name name;  // of the resource that it is addressed to; empty if there is none
  Incarnation incarnation{};
  std::string event;  // its name, or for a tick that of the first timer to change a status
  // Of every resource, as concluded when it was written.
  std::vector<Transition> transitions;

 private:
  const detail::EventType* event_type_ = nullptr;
  std::uint32_t version_ = 0;
  std::string bytes_;
};

// A step in the life of one resource. It has only that resource's transitions.
struct HistoryEntry : JournalEntry {
  Status status;  // after it. Once the resource is removed, it has no states.
};

}  // namespace recount
