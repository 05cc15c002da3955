#pragma once

// Lists the differences between what a replay computes and what the journal recorded.

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "engine/core/replay/replay.hpp"
#include "engine/core/replay/replay_verifier.hpp"

namespace recount::core {

// Give it every step of a replay, in order. A field that has come to differ is listed again at each
// step that changes it, until both sides agree.
class StepComparer {
 public:
  // Each difference gets that value of `nondeterminism`. The replay must outlive the comparer.
  StepComparer(const Replay& replay, bool nondeterminism)
      : replay_(&replay), nondeterminism_(nondeterminism) {}

  [[nodiscard]] std::vector<ReplayDifference> compare(const Replay::Step& step);

 private:
  // Identifies a field of a resource. The string is the field's name, or a state's region number.
  using Key = std::tuple<Incarnation, View, Aspect, std::string>;
  struct FieldValues {
    StatusField field;
    std::optional<Value> recorded;
    std::optional<Value> replayed;
    std::optional<Value> replayed_before;
  };

  void compare_fields(const Replay::Step& step);
  [[nodiscard]] Value current_value(Incarnation incarnation, View view, StatusField field) const;
  void add_difference(Sequence sequence, Incarnation incarnation, std::string field, Value recorded,
                      Value replayed);

  const Replay* replay_;
  bool nondeterminism_;
  std::vector<ReplayDifference> found_;
  std::map<Key, Value> diverged_;  // the recorded value of each field that currently differs
};

}  // namespace recount::core
