#include "engine/incident/health/stored_health.hpp"

#include <algorithm>
#include <vector>

#include <recount/detail/codec.hpp>

#include "engine/incident/specs/kind_catalog.hpp"

namespace recount::incident {
namespace {

using core::ResourceState;

ObservedHealth uncaptured_health(std::string message) {
  return {.health = Health::unknown,
          .reason = std::string(health_reason::not_captured),
          .message = std::move(message)};
}

// The records among whose attachments a resource's latest version is sought.
struct RecordRange {
  Sequence first{};
  Sequence last{};
};

// Visits the attachments in the ranges, which are sorted by their first record.
void read_ranges(const journal::Journal& journal, std::span<const RecordRange> ranges,
                 const std::function<void(Sequence, std::string_view)>& visit) {
  // Attachments are compressed in blocks, so skipping fewer records than this saves nothing.
  const std::uint64_t shortest_skip = journal.format() == 1 ? 4096 : 256;
  for (bool is_skipping = true; is_skipping && !ranges.empty();) {
    is_skipping = false;
    Sequence last{};
    journal.read_attachments(ranges.front().first, [&](Sequence sequence, std::string_view bytes) {
      for (; !ranges.empty() && ranges.front().first <= sequence; ranges = ranges.subspan(1))
        last = std::max(last, ranges.front().last);
      if (sequence <= last) {
        visit(sequence, bytes);
        return true;
      }
      is_skipping = ranges.empty() || (ranges.front().first > sequence + shortest_skip &&
                                       ranges.front().first > journal.base());
      return !is_skipping;
    });
  }
}

RecordRange last_records_of(const ResourceState& resource, std::uint64_t count) {
  const Sequence last = resource.version();
  return {last - std::min(count, number(last) - number(resource.incarnation())), last};
}

}  // namespace

bool has_observed_health(const ResourceState& resource) {
  return resource.machine() != nullptr && resource.origin() != Origin::driven &&
         resource.machine_name() == generic_machine;
}

ObservedHealth health_of_version(const KindCatalog& kinds, const capture::Observation& version,
                                 capture::Json object) {
  if (!object) return uncaptured_health("The journal does not hold the object.");
  ObservedHealth health = observed_health(kinds.find(version.name), version.name, object);
  if (health.reason == health_reason::no_evidence) return health;
  if (version.has_outdated_status()) {
    if (health.health == Health::terminating) return {.health = Health::terminating};
    ObservedHealth unknown =
        uncaptured_health("The audit log leaves out the writes to its status.");
    unknown.is_paused = health.is_paused;
    return unknown;
  }
  if (version.content == capture::Content::fragment && !object["status"] &&
      health.health != Health::terminating)
    return uncaptured_health("The audit log shows only some of its fields.");
  return health;
}

ObservedHealth with_deletion(ObservedHealth health, const Status& derived) {
  if (derived.health != Health::terminating || health.health == Health::terminating) return health;
  return {.health = Health::terminating, .is_paused = health.is_paused};
}

Status with_health(Status derived, const ObservedHealth& health) {
  const ObservedHealth shown = with_deletion(health, derived);
  derived.states = {std::string(name_of(shown.health))};
  derived.health = shown.health;
  derived.reason = shown.reason;
  derived.message = shown.message;
  if (shown.is_paused) derived.notes.emplace_back(paused_note);
  return derived;
}

std::map<Incarnation, ObservedHealth> latest_health(
    const core::HistoryReader& reader, const KindCatalog& kinds,
    std::span<const ResourceState> resources,
    const std::function<void(const Name&, capture::Json)>& on_version) {
  std::map<Incarnation, ObservedHealth> found;
  std::map<Name, ResourceState> sought;
  for (const ResourceState& resource : resources) {
    if (has_observed_health(resource)) sought.emplace(resource.name(), resource);
  }
  capture::JsonParser parser;
  // The last record usually comes from the latest version. If it does not, look further back.
  constexpr std::uint64_t growth = 64;
  for (std::uint64_t count = 4; !sought.empty(); count *= growth) {
    std::vector<RecordRange> ranges;
    ranges.reserve(sought.size());
    for (const auto& [name, resource] : sought) ranges.push_back(last_records_of(resource, count));
    std::ranges::sort(ranges, {}, &RecordRange::first);
    read_ranges(reader.journal(), ranges, [&](Sequence sequence, std::string_view bytes) {
      const auto version = decode<capture::Observation>(bytes);
      const auto entry = sought.find(version.name);
      if (version.form != capture::Form::object || entry == sought.end()) return;
      const auto [first, last] = last_records_of(entry->second, count);
      if (sequence < first || sequence > last) return;
      const capture::Json object = parser.parse(version.json);
      found[entry->second.incarnation()] = health_of_version(kinds, version, object);
      if (on_version) on_version(version.name, object);
    });
    std::erase_if(sought, [&](const auto& entry) {
      const Incarnation incarnation = entry.second.incarnation();
      if (last_records_of(entry.second, count).first == incarnation)
        found.try_emplace(incarnation, health_of_version(kinds, {}, {}));
      return found.contains(incarnation);
    });
  }
  return found;
}

}  // namespace recount::incident
