#include "engine/core/replay/replay_verifier.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "engine/core/replay/replay.hpp"
#include "engine/core/storage/snapshot.hpp"

namespace recount::core {
namespace {

// Compares the replayed and recorded transitions of each step, and adds the differences to a
// report.
class ReplayVerifier {
 public:
  ReplayVerifier(const Replay& replay, ReplayReport& result)
      : replay_(&replay), replay_ruleset_(Ruleset::of(replay.rules())), result_(&result) {}

  void check(const Replay::Step& step) {
    const Record& record = step.record;
    if (record.type == RecordType::ruleset) {
      on_ruleset(record.sequence);
      // The transitions of a ruleset record convert the old rules' statuses into the new rules'
      // statuses. A replay under the new rules has those statuses already, so nothing differs.
      if (same_rules_) return diverged_.clear();
    }
    if (step.outcome != Outcome::applied) {
      const std::string_view outcome = name_of(step.outcome.code);
      add_difference(record.sequence, record.resource, "outcome", "applied",
                     step.outcome.why.empty() ? std::string(outcome)
                                              : fmt::format("{}: {}", outcome, step.outcome.why));
    }
    const bool same = std::ranges::equal(step.replayed, step.recorded,
                                         [](const Transition& left, const Transition& right) {
                                           return left.key() == right.key() && left.to == right.to;
                                         });
    if (!same || !diverged_.empty()) compare_fields(step);
  }

  void on_ruleset(Sequence sequence) {
    const Ruleset& journal_ruleset = replay_->state_store().ruleset;
    same_rules_ = replay_ruleset_.agrees_with(journal_ruleset);
    for (const std::string& machine :
         replay_ruleset_.changed_without_new_revision(journal_ruleset)) {
      result_->differences.push_back({.sequence = sequence,
                                      .name = {.kind = "machine", .name = machine},
                                      .field = "table",
                                      .recorded = "as it was written",
                                      .replayed = "changed, at the same revision",
                                      .nondeterminism = true});
    }
    for (const Ruleset::Machine& machine : journal_ruleset.machines) {
      auto& unverified = result_->unverified;
      if (replay_->rules().find(machine.name) == nullptr &&
          std::ranges::find(unverified, machine.name) == unverified.end()) {
        unverified.push_back(machine.name);
      }
    }
  }

  [[nodiscard]] bool has_same_rules() const { return same_rules_; }

 private:
  // Identifies a field of a resource. The string is the field's name, or a state's region number.
  using Key = std::tuple<Incarnation, View, Aspect, std::string>;
  struct FieldValues {
    StatusField field;
    std::optional<Value> recorded;
    std::optional<Value> replayed;
    std::optional<Value> replayed_before;
  };

  // Compares each field that the recording or the replay changed in this step. If only one side
  // changed a field, the other side's value is whatever that side had before the step.
  void compare_fields(const Replay::Step& step) {
    const StringPool& strings = replay_->state_store().strings;
    std::map<Key, FieldValues> fields;
    const auto values_of = [&](const Transition& transition) -> FieldValues& {
      const auto& [subject, field, from, to] = transition;
      return fields
          .try_emplace({subject.resource, subject.view, field.aspect,
                        field.aspect == Aspect::state ? std::to_string(field.region)
                                                      : std::string(strings[field.name])},
                       field)
          .first->second;
    };
    for (const Transition& transition : step.recorded) {
      values_of(transition).recorded = display_value(transition.field, transition.to, strings);
    }
    for (const Transition& transition : step.replayed) {
      FieldValues& values = values_of(transition);
      values.replayed = display_value(transition.field, transition.to, strings);
      if (!values.replayed_before)
        values.replayed_before = display_value(transition.field, transition.from, strings);
    }
    for (const auto& [key, values] : fields) {
      const auto& [resource, view, aspect, name] = key;
      const auto earlier = diverged_.find(key);
      const Value recorded = values.recorded.value_or(
          earlier != diverged_.end() ? earlier->second : values.replayed_before.value_or(Value()));
      const Value replayed =
          values.replayed ? *values.replayed : current_value(resource, view, values.field);
      if (recorded == replayed) {
        diverged_.erase(key);
        continue;
      }
      diverged_[key] = recorded;
      add_difference(step.record.sequence, resource, field_name(values.field, strings), recorded,
                     replayed);
    }
  }

  [[nodiscard]] Value current_value(Incarnation incarnation, View view, StatusField field) const {
    const StateStore& state_store = replay_->state_store();
    const Resource* resource = replay_->fold().find(incarnation);
    if (resource == nullptr) return {};
    if (view == View::derived)
      return display_value(field, state_store.packed_status_of(*resource).get(field),
                           state_store.strings);
    if (resource->reported() == nullptr) return {};
    StringPool strings;
    field.name = strings.intern(state_store.strings[field.name]);
    return display_value(
        field, PackedStatus::from_reported(*resource->reported(), strings).get(field), strings);
  }

  void add_difference(Sequence sequence, Incarnation incarnation, std::string field, Value recorded,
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
  Ruleset replay_ruleset_;
  ReplayReport* result_;
  bool same_rules_ = true;
  std::map<Key, Value> diverged_;  // the recorded value of each field that currently differs
};

}  // namespace

bool ReplayReport::is_deterministic() const {
  return std::ranges::none_of(differences, &ReplayDifference::nondeterminism);
}

ReplayReport verify_replay(const journal::Journal& journal, const Rules& rules, Sequence until) {
  // Most journals have no differences, and confirming that is much faster than listing differences.
  // So try the fast check first, and replay again in detail only if the fast check fails.
  for (bool in_detail = false;; in_detail = true) {
    ReplayReport result;
    Replay replay(journal, rules);
    ReplayVerifier verifier(replay, result);
    replay.seek(Sequence::none);
    journal.check_not_pruned(until);
    if (replay.state_store().head != Sequence::none) verifier.on_ruleset(replay.state_store().head);
    if (in_detail) {
      replay.walk(until, [&](const Replay::Step& step) { verifier.check(step); });
    } else if (!verifier.has_same_rules() || !replay.matches_recorded(until, [&] {
                 verifier.on_ruleset(replay.state_store().head);
               })) {
      continue;
    }
    result.base = journal.base();
    result.records = replay.state_store().head;
    result.resources = replay.state_store().size();
    result.digest = digest(replay.state_store());
    return result;
  }
}

}  // namespace recount::core
