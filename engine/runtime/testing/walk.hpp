#pragma once

// Runs one of the explorer's walks against a fresh, private state.

#include <optional>
#include <span>

#include <recount/explorer.hpp>

#include "engine/core/write/writer.hpp"

namespace recount::runtime {

// A resource that a walk creates when a step first sends to it. The first participant is the
// resource that is being explored.
struct Participant {
  const Definition* machine = nullptr;
  Name name;
  std::optional<std::size_t> parent;  // An index into the participants.
};

// One step of a walk. A send uses `participant`, `event` and `bytes`, a removal uses `participant`,
// and a wait uses `delay`.
struct Step {
  enum class Type : std::uint8_t { send, remove, wait };

  Type type{};
  std::size_t participant = 0;
  std::size_t event = 0;
  std::string bytes;
  Duration delay{};
};

// Everything that is needed to repeat a walk.
struct Plan {
  Origin origin{};
  std::vector<Step> steps;
};

// Owns a temporary journal and its Writer. Use each Walk for one plan. The participants and the
// invariants must outlive it.
class Walk {
 public:
  static constexpr Time start = std::chrono::sys_days(std::chrono::year(2026) / 1 / 1);

  Walk(const Rules& rules, std::span<const Participant> participants,
       std::span<const detail::Invariant> invariants);

  // Takes the plan's steps. Stops at the first invariant that is broken, and returns its name.
  [[nodiscard]] std::optional<std::string> run(const Plan& plan);
  // Each row that the explored machine took, in order, paired with the number of steps that had
  // been taken by then.
  [[nodiscard]] const std::vector<std::pair<std::size_t, std::size_t>>& rows_taken() const {
    return rows_taken_;
  }

 private:
  void take_step(const Step& step, Origin origin);
  const core::Resource& create(const Participant& participant, Origin origin,
                               std::optional<core::FirstEvent> first);
  [[nodiscard]] std::optional<std::string> find_broken_invariant() const;
  std::span<const Participant> participants_;
  std::span<const detail::Invariant> invariants_;
  journal::Journal journal_;
  core::Writer writer_;
  Stamp now_{.time = start, .timing = Timing::measured};
  detail::RowLog row_log_;
  std::vector<std::pair<std::size_t, std::size_t>> rows_taken_;
};

}  // namespace recount::runtime
