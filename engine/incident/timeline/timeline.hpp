#pragma once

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

// A transition, in words.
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
  std::string cause_name;  // of the event or the timer, or the child as "Kind/name"
};

// One record, and what it changed in the selected resources.
struct TimelineEntry {
  Sequence sequence{};
  Stamp stamp;
  RecordType type{};
  std::string event;         // its name, or for other records their type
  std::optional<Name> name;  // of the resource that it is addressed to
  std::string uid;
  std::vector<Change> changes;

  // These are filled in only for `include_all_records`.
  std::vector<core::Field> fields;
  std::string file;  // empty unless it was imported
  std::uint64_t line = 0;
  std::string user;
};

struct TimelineQuestion {
  std::optional<Moment> since;
  Moment until;
  bool include_all_records = false;  // also those addressed to the selection that changed nothing
  std::vector<std::string> fields;   // if any, only these; a condition's name takes in its reason
};

// Visits the entries in order, and returns warnings. The engine's own stamps on a condition are
// left out of the changes. It goes on from where the replay is, so a journal can be followed.
std::vector<std::string> walk_timeline(core::HistoryReader& reader, const Selection& selection,
                                       const TimelineQuestion& question,
                                       const std::function<void(const TimelineEntry&)>& visit);

}  // namespace recount::incident
