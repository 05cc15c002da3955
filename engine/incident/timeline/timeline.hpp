#pragma once

// The `timeline` question: every change to the selected resources, in order, with its cause.

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <recount/rules.hpp>

#include "engine/core/model/schema.hpp"
#include "engine/core/model/transition.hpp"
#include "engine/core/replay/history_reader.hpp"
#include "engine/incident/query/moment.hpp"
#include "engine/incident/query/selection.hpp"

namespace recount::incident {

// A transition, with its ids resolved to names and text.
struct Change {
  enum class Cause : std::uint8_t { event, timer, child };
  friend constexpr auto names(Cause /*unused*/) { return std::array{"event", "timer", "child"}; }

  Stamp stamp;
  Name name;
  std::string uid;
  core::View view{};
  core::Aspect aspect{};
  std::string field;
  core::Value from;
  core::Value to;
  Cause cause{};
  std::string cause_name;  // the event's or timer's name, or the child as "Kind/name"
};

// One record, and what it changed in the selected resources.
struct TimelineEntry {
  Sequence sequence{};
  Stamp stamp;
  RecordType type{};
  std::string event;         // the event's name, or the record's type if it is not an event
  std::optional<Name> name;  // the resource that the record is addressed to
  std::string uid;
  std::vector<Change> changes;
  // Who made the change, and in which trace, if a host has said so.
  std::string actor;
  std::string trace;

  // The remaining members are filled in only if the question sets `include_all_records`.
  std::vector<core::Field> fields;
  std::string file;  // empty unless the record was imported
  std::uint64_t line = 0;
  std::string user;
};

struct TimelineQuestion {
  std::optional<Moment> since;
  Moment until;
  // Also visit the records that are addressed to a selected resource but changed nothing.
  bool include_all_records = false;
  // If not empty, only changes to these fields are included. A condition's name also selects its
  // reason and message.
  std::vector<std::string> fields;
};

// Visits the entries in order, and returns warnings about gaps in the capture. Changes to a
// condition's observed generation and transition time are left out. The walk continues from the
// reader's position, so calling this again follows a growing journal.
std::vector<std::string> walk_timeline(core::HistoryReader& reader, const Selection& selection,
                                       const TimelineQuestion& question,
                                       const std::function<void(const TimelineEntry&)>& visit);

}  // namespace recount::incident
