#pragma once

// The model of what the simulated host must find in its journal. It uses none of the engine's
// logic.

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <recount/sequence.hpp>
#include <recount/time.hpp>

namespace recount::test {

// Thrown when the journal breaks one of its guarantees. The message states the guarantee.
struct BrokenGuarantee : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void require(bool holds, const std::string& guarantee) {
  if (!holds) throw BrokenGuarantee(guarantee);
}

// The state of the simulated host's resources at one moment.
struct ModelState {
  std::array<std::int64_t, 3> entries{};  // The number of entries in each ledger.
  std::map<std::string, bool> volumes;    // Whether each volume is online, by name.
  std::optional<Time> deadline;           // Of the timer that has not yet fired.
  std::int64_t timers_fired = 0;
  std::optional<Sequence> cursor;

  void advance_to(Time now) {
    if (!deadline || now < *deadline) return;
    deadline.reset();
    ++timers_fired;
  }
  bool operator==(const ModelState&) const = default;
};

// Keeps every state that a crash could leave: the last acknowledged state, and the state after each
// later change. A crash may lose the latest changes, but it must not keep part of a change, or keep
// a change while losing an earlier one.
class Model {
 public:
  [[nodiscard]] const ModelState& latest() const { return possible_states_.back(); }
  // Call this before making a change, and update the result to show the effect of the change.
  [[nodiscard]] ModelState& begin_change() { return possible_states_.emplace_back(latest()); }
  // Declares that every change so far is durable.
  void acknowledge() {
    possible_states_.erase(possible_states_.begin(), possible_states_.end() - 1);
  }

  // Checks that the state found after a restart is one of the possible states, and continues from
  // it.
  void check_recovered(const ModelState& found, Time now) {
    for (ModelState& state : possible_states_) state.advance_to(now);
    require(
        std::ranges::count(possible_states_, found) > 0,
        "the state is as it was after some change, no earlier than the last that was acknowledged");
    possible_states_ = {found};
  }

 private:
  std::vector<ModelState> possible_states_{1};
};

}  // namespace recount::test
