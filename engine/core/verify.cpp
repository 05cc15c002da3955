#include "engine/core/verify.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "engine/core/snapshot.hpp"

namespace recount::core {
namespace {

class Verifier {
 public:
  Verifier(const Replay& replay, Verification& result)
      : replay_(&replay), ours_(Ruleset::of(replay.rules())), result_(&result) {}

  void check(const Replay::Step& step) {
    const Record& record = step.record;
    if (record.type == RecordType::ruleset) {
      change_ruleset(record.sequence);
      // They turn the old rules' conclusions into the new ones', which is what a replay has anyway.
      if (same_rules_) return diverged_.clear();
    }
    if (step.outcome != Outcome::applied) {
      const std::string_view outcome = name_of(step.outcome.kind);
      add(record.sequence, record.resource, "outcome", "applied",
          step.outcome.why.empty() ? std::string(outcome)
                                   : fmt::format("{}: {}", outcome, step.outcome.why));
    }
    const bool same = std::ranges::equal(step.replayed, step.recorded,
                                         [](const Transition& one, const Transition& other) {
                                           return one.key() == other.key() && one.to == other.to;
                                         });
    if (!same || !diverged_.empty()) compare_fields(step);
  }

 private:
  using Key = std::tuple<Incarnation, View, Aspect, std::string>;
  struct Sides {
    std::optional<Value> recorded;
    std::optional<Value> replayed;
    std::optional<Value> replayed_before;
  };

  void change_ruleset(Sequence sequence) {
    const Ruleset& theirs = replay_->world().ruleset;
    same_rules_ = ours_.agrees_with(theirs);
    for (const std::string& machine : ours_.unraised_revisions(theirs)) {
      result_->differences.push_back({.sequence = sequence,
                                      .name = {.kind = "machine", .name = machine},
                                      .field = "table",
                                      .recorded = "as it was written",
                                      .replayed = "changed, at the same revision",
                                      .nondeterminism = true});
    }
    for (const Ruleset::Machine& machine : theirs.machines) {
      auto& unverified = result_->unverified;
      if (replay_->rules().find(machine.name) == nullptr &&
          std::ranges::find(unverified, machine.name) == unverified.end()) {
        unverified.push_back(machine.name);
      }
    }
  }

  // A field that only one side changed has, on the other, the value that it had there before.
  void compare_fields(const Replay::Step& step) {
    std::map<Key, Sides> fields;
    for (const Transition& transition : step.recorded) {
      fields[transition.key()].recorded = transition.to;
    }
    for (const Transition& transition : step.replayed) {
      Sides& sides = fields[transition.key()];
      sides.replayed = transition.to;
      if (!sides.replayed_before) sides.replayed_before = transition.from;
    }
    for (const auto& [key, sides] : fields) {
      const auto& [resource, view, aspect, name] = key;
      const auto earlier = diverged_.find(key);
      const Value recorded = sides.recorded.value_or(
          earlier != diverged_.end() ? earlier->second : sides.replayed_before.value_or(Value()));
      const Value replayed = sides.replayed ? *sides.replayed : present_value(key);
      if (recorded == replayed) {
        diverged_.erase(key);
        continue;
      }
      diverged_[key] = recorded;
      add(step.record.sequence, resource, field_name(aspect, name),
          readable(aspect, name, recorded), readable(aspect, name, replayed));
    }
  }

  [[nodiscard]] Value present_value(const Key& key) const {
    const auto& [incarnation, view, aspect, name] = key;
    const Resource* resource = replay_->fold().find(incarnation);
    if (resource == nullptr) return {};
    if (view == View::derived)
      return value_of(status_of(*resource, replay_->rules()), aspect, name);
    return resource->reported ? value_of(*resource->reported, aspect, name) : Value();
  }

  void add(Sequence sequence, Incarnation incarnation, std::string field, Value recorded,
           Value replayed) {
    const Resource* resource = replay_->fold().find(incarnation);
    result_->differences.push_back({.sequence = sequence,
                                    .name = resource != nullptr ? resource->name : Name(),
                                    .uid = resource != nullptr ? resource->uid : "",
                                    .field = std::move(field),
                                    .recorded = std::move(recorded),
                                    .replayed = std::move(replayed),
                                    .nondeterminism = same_rules_});
  }

  const Replay* replay_;
  Ruleset ours_;
  Verification* result_;
  bool same_rules_ = true;
  std::map<Key, Value> diverged_;  // the recorded values of the fields that differ now
};

}  // namespace

bool Verification::is_deterministic() const {
  return std::ranges::none_of(differences, &Difference::nondeterminism);
}

Verification verify(const journal::Journal& journal, const Rules& rules, Sequence until) {
  Verification result;
  Replay replay(journal, rules);
  Verifier verifier(replay, result);
  replay.walk(until, [&](const Replay::Step& step) { verifier.check(step); });
  result.records = replay.world().head;
  result.resources = replay.world().size();
  result.digest = digest(replay.world());
  return result;
}

}  // namespace recount::core
