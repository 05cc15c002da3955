#pragma once

// The model of what the simulated host must find in its journal. It uses none of the engine's
// logic.

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include <recount/sequence.hpp>
#include <recount/time.hpp>

#include "tests/simulation/fleet_model.hpp"

namespace recount::test {

// Thrown when the journal breaks one of its guarantees. The message states the guarantee.
struct BrokenGuarantee : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void require(bool holds, const std::string& guarantee) {
  if (!holds) throw BrokenGuarantee(guarantee);
}

// The steps in the life of a tenant, which is a group that owns a server.
enum class Tenancy : std::uint8_t { active, failing, terminating };

// The state of the simulated host's resources at one moment.
struct ModelState {
  std::array<std::int64_t, 3> entries{};  // The number of entries in each ledger.
  std::map<std::string, bool> volumes;    // Whether each volume is online, by name.
  std::optional<Time> deadline;           // Of the timer that has not yet fired.
  std::int64_t timers_fired = 0;
  std::optional<Sequence> cursor;
  std::size_t release = 0;  // The release that last wrote the journal.
  FleetState fleet;
  std::map<std::string, Tenancy> tenants;  // by namespace

  // The timers that came due during the downtime fire under the new release.
  [[nodiscard]] ModelState opened(std::size_t by_release, Time now) const {
    ModelState state = *this;
    state.release = by_release;
    state.fleet.deploy(releases.at(by_release), now);
    state.advance_to(now);
    return state;
  }
  void advance_to(Time now) {
    fleet.advance_to(releases.at(release), now);
    if (!deadline || now < *deadline) return;
    deadline.reset();
    ++timers_fired;
  }
  bool operator==(const ModelState&) const = default;
};

// Describes the state, for the message of a failed run.
[[nodiscard]] std::string describe(const ModelState& state);

// Keeps every state that a crash could leave: the last acknowledged state, and the state after each
// later change. A crash may lose the latest changes, but it must not keep part of a change, or keep
// a change while losing an earlier one.
class Model {
 public:
  explicit Model(ModelState first = {}) : possible_states_{std::move(first)} {}

  [[nodiscard]] const ModelState& latest() const { return possible_states_.back(); }
  // Call this before making a change, and update the result to show the effect of the change.
  [[nodiscard]] ModelState& begin_change() { return possible_states_.emplace_back(latest()); }
  // Declares that every change so far is durable.
  void acknowledge() {
    possible_states_.erase(possible_states_.begin(), possible_states_.end() - 1);
  }

  [[nodiscard]] std::set<std::size_t> possible_releases() const {
    std::set<std::size_t> found;
    for (const ModelState& state : possible_states_) found.insert(state.release);
    return found;
  }
  // The release that last wrote the journal, unless a crash has left that in doubt.
  [[nodiscard]] std::optional<std::size_t> last_release() const {
    return possible_releases().size() == 1 ? std::optional(latest().release) : std::nullopt;
  }
  [[nodiscard]] bool may_have_unknown_state(std::size_t release) const {
    return std::ranges::any_of(possible_states_, [release](const ModelState& state) {
      return state.fleet.has_unknown_state(releases.at(state.release), releases.at(release));
    });
  }

  // Call this before an open at one of those times. If the open crashes, all that it did may be
  // kept or lost.
  void begin_open(std::size_t release, const std::vector<Time>& times) {
    for (const ModelState& state : std::vector(possible_states_)) {
      for (const Time time : times) {
        ModelState opened = state.opened(release, time);
        if (std::ranges::count(possible_states_, opened) == 0)
          possible_states_.push_back(std::move(opened));
      }
    }
  }

  // Checks that an open has led from one of the states that were possible before it to the state
  // that it found, and continues from that state.
  void check_recovered(const Model& before, const ModelState& found, Time now) {
    const auto leads_to_found = [&](const ModelState& state) {
      return state.opened(found.release, now) == found;
    };
    if (std::ranges::none_of(before.possible_states_, leads_to_found)) {
      const ModelState& acknowledged = before.possible_states_.front();
      throw BrokenGuarantee(
          "the state is as it was after some change, no earlier than the last that was "
          "acknowledged\nAcknowledged: " +
          describe(acknowledged) + "\nOnce opened at " + format_time(now) + ": " +
          describe(acknowledged.opened(found.release, now)) + "\nFound: " + describe(found));
    }
    possible_states_ = {found};
  }

 private:
  std::vector<ModelState> possible_states_;
};

}  // namespace recount::test
