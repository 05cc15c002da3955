#include "engine/core/replay/replay_verifier.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "engine/core/storage/snapshot.hpp"

namespace recount::core {
namespace {

class Verifier {
 public:
  Verifier(const Replay& replay, Replayed& result)
      : replay_(&replay), ours_(Ruleset::of(replay.rules())), result_(&result) {}

  void check(const Replay::Step& step) {
    const Record& record = step.record;
    if (record.type == RecordType::ruleset) {
      change_ruleset(record.sequence);
      // They turn the old rules' conclusions into the new ones', which is what a replay has anyway.
      if (same_rules_) return diverged_.clear();
    }
    if (step.outcome != Outcome::applied) {
      const std::string_view outcome = name_of(step.outcome.code);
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

  [[nodiscard]] bool has_same_rules() const { return same_rules_; }

 private:
  using Key = std::tuple<Incarnation, View, Aspect, std::string>;  // and the field's own text
  struct Sides {
    StatusField field;
    std::optional<Value> recorded;
    std::optional<Value> replayed;
    std::optional<Value> replayed_before;
  };

  // A field that only one side changed has, on the other, the value that it had there before.
  void compare_fields(const Replay::Step& step) {
    const Texts& texts = replay_->world().texts;
    std::map<Key, Sides> fields;
    const auto sides_of = [&](const Transition& transition) -> Sides& {
      const auto& [subject, field, from, to] = transition;
      return fields
          .try_emplace({subject.resource, subject.view, field.aspect,
                        field.aspect == Aspect::state ? std::to_string(field.region)
                                                      : std::string(texts[field.name])},
                       field)
          .first->second;
    };
    for (const Transition& transition : step.recorded) {
      sides_of(transition).recorded = readable(transition.field, transition.to, texts);
    }
    for (const Transition& transition : step.replayed) {
      Sides& sides = sides_of(transition);
      sides.replayed = readable(transition.field, transition.to, texts);
      if (!sides.replayed_before)
        sides.replayed_before = readable(transition.field, transition.from, texts);
    }
    for (const auto& [key, sides] : fields) {
      const auto& [resource, view, aspect, name] = key;
      const auto earlier = diverged_.find(key);
      const Value recorded = sides.recorded.value_or(
          earlier != diverged_.end() ? earlier->second : sides.replayed_before.value_or(Value()));
      const Value replayed =
          sides.replayed ? *sides.replayed : present_value(resource, view, sides.field);
      if (recorded == replayed) {
        diverged_.erase(key);
        continue;
      }
      diverged_[key] = recorded;
      add(step.record.sequence, resource, field_name(sides.field, texts), recorded, replayed);
    }
  }

  [[nodiscard]] Value present_value(Incarnation incarnation, View view, StatusField field) const {
    const World& world = replay_->world();
    const Resource* resource = replay_->fold().find(incarnation);
    if (resource == nullptr) return {};
    if (view == View::derived)
      return readable(field, world.sheet_of(*resource).get(field), world.texts);
    if (resource->reported() == nullptr) return {};
    Texts texts;
    field.name = texts.id_of(world.texts[field.name]);
    return readable(field, Sheet::of_report(*resource->reported(), texts).get(field), texts);
  }

  void add(Sequence sequence, Incarnation incarnation, std::string field, Value recorded,
           Value replayed) {
    const Resource* resource = replay_->fold().find(incarnation);
    result_->differences.push_back({.sequence = sequence,
                                    .name = resource != nullptr ? resource->name : Name(),
                                    .uid = resource != nullptr ? resource->uid() : "",
                                    .field = std::move(field),
                                    .recorded = std::move(recorded),
                                    .replayed = std::move(replayed),
                                    .nondeterminism = same_rules_});
  }

  const Replay* replay_;
  Ruleset ours_;
  Replayed* result_;
  bool same_rules_ = true;
  std::map<Key, Value> diverged_;  // the recorded values of the fields that differ now
};

}  // namespace

bool Replayed::is_deterministic() const {
  return std::ranges::none_of(differences, &Difference::nondeterminism);
}

Replayed verify_replay(const journal::Journal& journal, const Rules& rules, Sequence until) {
  // Most journals have no difference, and it is far quicker to confirm that than to look for them.
  for (bool in_detail = false;; in_detail = true) {
    Replayed result;
    Replay replay(journal, rules);
    Verifier verifier(replay, result);
    replay.seek(Sequence::none);
    journal.check_kept(until);
    if (replay.world().head != Sequence::none) verifier.change_ruleset(replay.world().head);
    if (in_detail) {
      replay.walk(until, [&](const Replay::Step& step) { verifier.check(step); });
    } else if (!verifier.has_same_rules() ||
               !replay.confirm(until, [&] { verifier.change_ruleset(replay.world().head); })) {
      continue;
    }
    result.base = journal.base();
    result.records = replay.world().head;
    result.resources = replay.world().size();
    result.digest = digest(replay.world());
    return result;
  }
}

}  // namespace recount::core
