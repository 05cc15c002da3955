#pragma once

// A journal record as a host sees it, from a Subscription or from `Handle::history`.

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
  tick,       // A timer's deadline passed, or an observation produced no other record.
  reported,   // A cluster's controller wrote a status. Only captures have such records.
  coverage,   // The capture missed something. Only captures have such records.
  ruleset,    // The journal was created, or was opened under different rules.
  key,        // Stores the outcome of a send under the send's idempotency key.
  note,       // The passes of a resource's reconciler keep failing, or no longer fail.
  terminate,  // `Handle::terminate` has marked a resource for removal.
  tombstone,  // A record of a resource that has been forgotten.
  forget,     // Removed resources have been erased from the history before this record.
};
constexpr auto names(RecordType /*unused*/) {
  return std::array{"create",  "event", "link", "remove",    "tick",      "reported", "coverage",
                    "ruleset", "key",   "note", "terminate", "tombstone", "forget"};
}

// One record, with everything that it changed. It is a plain value, and may outlive its engine.
class JournalEntry {
 public:
  // A resource that a record mentions. Its name is empty if it has been forgotten.
  struct Resource {
    Name name;
    Incarnation incarnation{};

    bool operator==(const Resource&) const = default;
  };

  // Says that one field of one resource's status took a new value.
  struct Transition {
    Name name;
    Incarnation incarnation{};
    // One of "state", "state[1]" (the second region), "health", "generation", a count's name, a
    // condition's type, or a condition's type followed by ".reason", ".message" and so on.
    std::string field;
    // The new value, or std::monostate if the field was removed.
    std::variant<std::monostate, std::int64_t, std::string> value;
    std::string timer;    // The timer that caused the change, if any.
    Incarnation child{};  // The child that caused the change, if any.
  };

  JournalEntry() = default;
  // For the library's own use.
  JournalEntry(const detail::EventType* event_type, std::uint32_t version, std::string bytes)
      : event_type_(event_type), version_(version), bytes_(std::move(bytes)) {}

  // Decodes the record's event if it is an `Event`, and upgrades it if it is of an earlier version.
  // Returns nothing for any other record. Throws VersionError if this build has no struct for the
  // stored version, as can happen after a rollback.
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
  Name name;  // The resource that the record is addressed to. Empty if there is none.
  Incarnation incarnation{};
  // The event's name. For a tick, the name of a timer that fired.
  std::string event;
  // Who made the change, and in which trace, as the sender gave them. They may be empty.
  std::string actor;
  std::string trace;
  // The status changes of every affected resource, as computed when the record was written.
  std::vector<Transition> transitions;
  // Every resource whose data or status the record may have changed, by an event, a timer or a
  // child, in order of creation. That includes a resource that it creates, removes or forgets. A
  // change of rules lists all resources. A HistoryEntry leaves the list empty.
  std::vector<Resource> changed;
  // For a link record, the parents that the resource has gained and lost. A link by name has no
  // incarnation. Removing a parent ends its links without a link record.
  std::vector<Resource> linked;
  std::vector<Resource> unlinked;
  // False if the next record belongs to the same batch.
  bool ends_batch = true;

 private:
  const detail::EventType* event_type_ = nullptr;
  std::uint32_t version_ = 0;
  std::string bytes_;
};

// One record in the history of one resource. It has only that resource's transitions.
struct HistoryEntry : JournalEntry {
  Status status;  // The status after the record. It has no states if the record is a removal.
};

}  // namespace recount
