#include "engine/capture/adapter/part_identities.hpp"

#include <algorithm>
#include <limits>
#include <ranges>

#include <fmt/core.h>

#include "engine/capture/kube/field_path.hpp"
#include "engine/capture/kube/fingerprint.hpp"
#include "engine/capture/kube/object.hpp"
#include "engine/capture/kube/resource_version.hpp"

namespace recount::capture {
namespace {

// Text that stays the same while the object's spec does. Empty if the object shows none.
std::string spec_version(const Observation& observation, Json object) {
  const std::optional<Generation> generation = generation_of(object);
  if (!generation && observation.version.empty()) return {};
  return fmt::format("{} {} {}", to_string(observation.name), observation.uid,
                     generation ? std::to_string(*generation) : '@' + observation.version);
}

}  // namespace

void PartIdentities::add(const Observation& observation, Json object, const ComparedPart& part,
                         OpaqueValue value) {
  const Name& name = observation.name;
  const Key key{part.role, value};
  const Hash scope = mix_hash(name.space, mix_hash(part.role, 0));
  PartEvidence evidence = part.evidence != nullptr ? part.evidence(name, object) : PartEvidence();
  evidence.marks.push_back(spec_version(observation, object));
  Hash all_marks = 0;
  for (const std::string& mark : evidence.marks) all_marks = mix_hash(mark, all_marks);
  const auto [newest, is_first] = newest_.try_emplace({name, key.first});
  const bool is_newest = is_first || !is_older_version(observation.version, newest->second.version);
  const bool is_same_value = !is_first && newest->second.value == value;
  const bool is_same_evidence = is_same_value && newest->second.all_marks == all_marks;
  if (is_newest) newest->second = {observation.version, value, all_marks};
  // Most versions of an object change only its status.
  if (is_same_evidence && value.is_provisional()) return;

  Content& content = contents_[key];
  if (!value.is_provisional()) assign(key, PartId{value.id});
  for (const std::string& mark : evidence.marks) {
    if (!mark.empty()) add_mark(key, mix_hash(mark, scope));
  }
  if (!evidence.sole_holder.empty()) content.sole_holders.insert(std::move(evidence.sole_holder));
  content.has_revision |= evidence.has_revision;

  if (!is_same_value) {
    JsonParser parser;
    const Json stored = parser.parse(observation.json);
    const Hash appearance = mix_hash("appearance", scope + part.hash(name, stored));
    content.appearances.insert(appearance);
    by_appearance_[appearance].insert(key);
    if (!has_hidden_value(part.find(name, stored))) add_mark(key, appearance);
  }
}

void PartIdentities::add_mark(const Key& key, Hash mark) {
  if (contents_.at(key).marks.insert(mark).second) by_mark_[mark].insert(key);
}

void PartIdentities::assign(const Key& key, PartId id) {
  Content& content = contents_.at(key);
  content.last_use = ++uses_;
  if (!std::exchange(content.id, id)) by_id_[{key.first, id}].push_back(key);
}

PartId PartIdentities::id_of(const PartValue& part, Sequence next_record) {
  if (!part.value.is_provisional()) return PartId{part.value.id};
  const Key key{part.role, part.value};
  std::optional<PartId> found = contents_[key].id;
  if (!found) found = best_match(key, false);
  if (!found) found = best_match(key, true);
  const PartId id = found.value_or(PartId{number(next_record)});
  assign(key, id);
  return id;
}

// Prefers the id of a sole holder, which keeps its id for life, and then the id that was used last.
std::optional<PartId> PartIdentities::best_match(const Key& key, bool is_guess) const {
  const Content& content = contents_.at(key);
  const auto rank = [is_guess](const Content& candidate) {
    return std::pair(!is_guess && !candidate.sole_holders.empty(), candidate.last_use);
  };
  const Content* best = nullptr;
  for (const Hash hash : is_guess ? content.appearances : content.marks) {
    const std::set<Key>& keys = (is_guess ? by_appearance_ : by_mark_).at(hash);
    // Nearly all the keys are of the part's own series, and cannot match.
    const Series series = key.second.series;
    std::vector<Key> others(keys.begin(), keys.lower_bound({key.first, {series, 0}}));
    others.insert(
        others.end(),
        keys.upper_bound({key.first, {series, std::numeric_limits<std::uint64_t>::max()}}),
        keys.end());
    for (const Key& other_key : others) {
      const Content& other = contents_.at(other_key);
      if (other.id && (best == nullptr || rank(other) > rank(*best)) &&
          can_match(key, *other.id, is_guess))
        best = &other;
    }
  }
  return best != nullptr ? best->id : std::nullopt;
}

bool PartIdentities::can_match(const Key& key, PartId id, bool is_guess) const {
  const Content& content = contents_.at(key);
  bool has_holder = false;
  bool shares_holder = false;
  for (const Key& other_key : by_id_.at({key.first, id})) {
    // Two values of one series are known to differ.
    if (other_key.second.series == key.second.series) return false;
    const Content& other = contents_.at(other_key);
    if (is_guess && ((content.has_revision && other.has_revision) ||
                     has_mark_in_series(other, key.second.series)))
      return false;
    for (const std::string& holder : other.sole_holders) {
      has_holder = true;
      shares_holder |= content.sole_holders.contains(holder);
    }
  }
  // Parts that hide nothing are compared exactly, so their holders do not matter.
  const bool is_whole = std::ranges::any_of(
      content.appearances, [&](Hash appearance) { return content.marks.contains(appearance); });
  return is_whole || content.sole_holders.empty() || !has_holder || shares_holder;
}

bool PartIdentities::has_mark_in_series(const Content& content, Series series) const {
  return std::ranges::any_of(content.marks, [&](Hash mark) {
    return std::ranges::any_of(by_mark_.at(mark),
                               [&](const Key& key) { return key.second.series == series; });
  });
}

std::optional<PartValue> PartIdentities::newest(const Name& name, std::string_view role) const {
  const auto found = newest_.find({name, std::string(role)});
  if (found == newest_.end()) return std::nullopt;
  return PartValue{std::string(role), found->second.value};
}

void PartIdentities::forget_all_but(const std::function<bool(const Name&)>& exists) {
  PartIdentities kept;
  for (auto& [subject, newest] : newest_) {
    if (!exists(subject.first)) continue;
    const Key key{subject.second, newest.value};
    kept.contents_.try_emplace(key);
    if (const std::optional<PartId> id = contents_.at(key).id) kept.assign(key, *id);
    kept.newest_.emplace(subject, std::move(newest));
  }
  *this = std::move(kept);
}

}  // namespace recount::capture
