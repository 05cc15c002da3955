#include "engine/capture/clusters/cluster_sightings.hpp"

#include <algorithm>
#include <bit>

#include <fmt/core.h>

#include <recount/detail/bytes.hpp>

namespace recount::capture {
namespace {

constexpr std::size_t recent_sightings = 4096;
constexpr std::size_t sightings_in_memory = 50'000;
// Lifetimes must overlap by more than this. The clocks of a cluster differ, and kubectl takes a
// while to list several kinds.
constexpr std::chrono::minutes lifetime_tolerance(1);

std::uint64_t hash_unless_empty(std::string_view text) {
  return text.empty() ? 0 : journal::hash(text);
}

// Visits each run of neighbours that have the same key.
template <class Value>
void for_each_run_of(std::span<Value> values, auto key_of, auto visit) {
  while (!values.empty()) {
    std::size_t size = 1;
    while (size < values.size() && key_of(values[size]) == key_of(values.front())) ++size;
    visit(values.first(size));
    values = values.subspan(size);
  }
}

ClusterFacts::Segments distinct_segments(const auto& sightings, auto is_wanted) {
  ClusterFacts::Segments segments;
  for (const auto& sighting : sightings) {
    if (is_wanted(sighting)) segments.push_back(sighting.segment);
  }
  std::ranges::sort(segments);
  segments.erase(std::ranges::unique(segments).begin(), segments.end());
  return segments;
}

}  // namespace

ClusterSightings::ClusterSightings()
    : recent_(recent_sightings),
      sorter_([](const Sighting& left,
                 const Sighting& right) { return left.identity() < right.identity(); },
              sightings_in_memory) {}

std::pair<ClusterSightings::Sighting&, bool> ClusterSightings::remember(const Sighting& sighting) {
  Sighting& slot = recent_[(sighting.name + std::rotl(sighting.uid, 1) + sighting.scope +
                            sighting.segment + static_cast<std::uint64_t>(sighting.reference)) %
                           recent_sightings];
  if (slot.identity() == sighting.identity()) return {slot, false};
  if (slot.name != 0) sorter_.add(slot);
  slot = sighting;
  return {slot, true};
}

bool ClusterSightings::add_object(SegmentNumber segment, const Observation& observation, Json body,
                                  Time time) {
  const Name& name = observation.name;
  const auto [sighting, is_new] =
      remember({.name = hash_unless_empty(name.name),
                .uid = hash_unless_empty(observation.uid),
                .scope = journal::hash(name.kind) + std::rotl(hash_unless_empty(name.group), 1) +
                         std::rotl(hash_unless_empty(name.space), 2),
                .segment = segment});
  sighting.last_seen = std::max(sighting.last_seen, time);
  if (observation.source != CaptureType::dump && observation.stamp.timing == Timing::measured)
    sighting.first_measured = std::min(sighting.first_measured, time);
  if (!is_new) return false;
  sighting.created = body["metadata"]["creationTimestamp"].time().value_or(Time::max());
  sighting.is_node = name.group.empty() && name.kind == "Node";
  sighting.text = names_.append(to_string(name));
  return true;
}

void ClusterSightings::add_reference(SegmentNumber segment, Reference type, std::string_view name,
                                     std::string_view uid) {
  // A kubelet's Events give the Node's name as its uid.
  if (name.empty() || (type != Reference::node_name && uid.empty()) ||
      (type == Reference::event && uid == name)) {
    return;
  }
  remember({.name = hash_unless_empty(name),
            .uid = hash_unless_empty(uid),
            .segment = segment,
            .reference = type});
}

void ClusterSightings::link(std::span<const Sighting> same_uid, ClusterFacts& facts) {
  const auto add = [&](std::set<ClusterFacts::Segments>& links, auto is_wanted) {
    ClusterFacts::Segments segments = distinct_segments(same_uid, is_wanted);
    if (segments.size() > 1) links.insert(std::move(segments));
  };
  const Sighting& first = same_uid.front();
  if (same_uid.size() == 1) return;
  if (first.uid == 0) {
    return add(facts.node_name_links,
               [](const Sighting& one) { return one.reference == Reference::node_name; });
  }
  const auto is_event = [](const Sighting& one) { return one.reference == Reference::event; };
  add(facts.links[first.uid == first.name ? Strength::presumption : Strength::shared_uid],
      std::not_fn(is_event));
  if (std::ranges::any_of(same_uid, is_event))
    add(facts.links[Strength::mention], [](const Sighting& /*any*/) { return true; });
}

void ClusterSightings::add_conflict(const Sighting& older, const Sighting& newer,
                                    ClusterFacts& facts) {
  if (!known_conflicts_.emplace(older.segment, newer.segment, older.is_node).second) return;
  const std::string name = names_.read(older.text);
  if (older.segment == newer.segment) {
    // The times in a journal may be those of a recorder, whose clock is not the cluster's.
    if (!facts.segments[older.segment].journal.empty()) return;
    facts.mixed.try_emplace(older.segment,
                            fmt::format("{} existed twice at once, with different uids", name));
    return;
  }
  const Strength strength = older.is_node ? Strength::node_lifetime : Strength::circumstance;
  const std::string reason =
      fmt::format("its {} existed at the same time as one with another uid", name);
  facts.conflicts.push_back({strength, older.segment, newer.segment, reason});
  facts.conflicts.push_back({strength, newer.segment, older.segment, reason});
}

std::vector<ClusterSightings::Sighting> ClusterSightings::one_for_each_uid(
    std::span<const Sighting> same_object, const ClusterFacts& facts) {
  std::map<SegmentNumber, std::set<std::uint64_t>> uids;
  for (const Sighting& one : same_object) uids[one.segment].insert(one.uid);
  std::map<std::uint64_t, Sighting> by_uid;
  for (Sighting one : same_object) {
    if (one.uid == 0 || one.created == Time::max()) continue;
    // An object in a list existed when the list was taken. A list that has several uids under one
    // name is a history instead.
    const Segment& segment = facts.segments[one.segment];
    if (segment.list != ListId::none && uids[one.segment].size() == 1)
      one.last_seen = segment.last_seen();
    Sighting& longest = by_uid.try_emplace(one.uid, one).first->second;
    one.first_measured = longest.first_measured =
        std::min(one.first_measured, longest.first_measured);
    if (one.last_seen > longest.last_seen) longest = one;
  }
  std::vector<Sighting> objects;
  objects.reserve(by_uid.size());
  for (const auto& [uid, one] : by_uid) objects.push_back(one);
  std::ranges::stable_sort(objects, {}, &Sighting::created);
  return objects;
}

// A cluster has one object of a name at a time. So two uids are in two clusters if each object was
// created before the other was last seen.
void ClusterSightings::compare_lifetimes(std::span<Sighting> same_object, ClusterFacts& facts) {
  if (same_object.front().uid == same_object.back().uid) return;
  const std::vector<Sighting> objects = one_for_each_uid(same_object, facts);
  const auto precedes = [](Time start, Time end) {
    return later_by(start, lifetime_tolerance) < end;
  };
  // One rival in each segment is enough, which keeps the work linear in the number of uids.
  std::map<SegmentNumber, const Sighting*> alive;
  for (const Sighting& newer : objects) {
    std::erase_if(alive, [&](const auto& entry) {
      return !precedes(newer.created, entry.second->last_seen);
    });
    for (const auto& [segment, older] : alive) {
      // Splitting a file is a lot to ask, so within one segment the timestamps inside objects are
      // trusted only for Nodes.
      const bool overlaps = segment != newer.segment || newer.is_node
                                ? precedes(older->created, newer.last_seen)
                                : precedes(newer.first_measured, older->last_seen) &&
                                      precedes(older->first_measured, newer.last_seen);
      if (overlaps) add_conflict(*older, newer, facts);
    }
    const Sighting*& longest = alive[newer.segment];
    if (longest == nullptr || longest->last_seen < newer.last_seen) longest = &newer;
  }
}

void ClusterSightings::finish(ClusterFacts& facts) {
  for (const Sighting& sighting : std::exchange(recent_, {})) {
    if (sighting.name != 0) sorter_.add(sighting);
  }
  std::vector<Sighting> same_name;
  const auto compare = [&] {
    for_each_run_of(
        std::span(same_name), [](const Sighting& one) { return one.uid; },
        [&](std::span<Sighting> same_uid) { link(same_uid, facts); });
    std::erase_if(same_name, [](const Sighting& one) { return one.scope == 0; });
    if (same_name.size() > 1) std::ranges::stable_sort(same_name, {}, &Sighting::scope);
    for_each_run_of(
        std::span(same_name), [](const Sighting& one) { return one.scope; },
        [&](std::span<Sighting> same_object) {
          ++facts.objects[distinct_segments(same_object,
                                            [](const Sighting& /*any*/) { return true; })];
          compare_lifetimes(same_object, facts);
        });
    same_name.clear();
  };
  sorter_.drain([&](const Sighting& sighting) {
    if (!same_name.empty() && same_name.back().name != sighting.name) compare();
    if (same_name.empty() || same_name.back().identity() != sighting.identity())
      return same_name.push_back(sighting);
    Sighting& same = same_name.back();
    same.created = std::min(same.created, sighting.created);
    same.first_measured = std::min(same.first_measured, sighting.first_measured);
    same.last_seen = std::max(same.last_seen, sighting.last_seen);
  });
  compare();
}

}  // namespace recount::capture
