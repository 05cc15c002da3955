#pragma once

// One run of an explorer's steps, on a world of its own.

#include <optional>
#include <span>

#include <recount/explorer.hpp>

#include "engine/core/write/writer.hpp"

namespace recount::runtime {

// A resource that a walk may bring into being. The first is the one that is explored.
struct Role {
  const Definition* machine = nullptr;
  Name name;
  std::optional<std::size_t> parent;
};

struct Move {
  enum class Sort : std::uint8_t { send, remove, wait };

  Sort sort{};
  std::size_t role = 0;
  std::size_t event = 0;
  std::string bytes;
  Duration delay{};
};

struct Plan {
  Origin origin{};
  std::vector<Move> moves;
};

class Walk {
 public:
  static constexpr Time start = std::chrono::sys_days(std::chrono::year(2026) / 1 / 1);

  Walk(const Rules& rules, std::span<const Role> roles,
       std::span<const detail::Invariant> invariants);

  // Stops at the first invariant that is broken, and returns it.
  [[nodiscard]] std::optional<std::string> follow(const Plan& plan);
  // In order, each with the number of moves that it took to get there.
  [[nodiscard]] const std::vector<std::pair<std::size_t, std::size_t>>& rows_taken() const {
    return taken_;
  }

 private:
  void make(const Move& move, Origin origin);
  const core::Resource& create(const Role& role, Origin origin,
                               std::optional<core::FirstEvent> first);
  [[nodiscard]] std::optional<std::string> breach() const;
  std::span<const Role> roles_;
  std::span<const detail::Invariant> invariants_;
  journal::Journal journal_;
  core::Writer writer_;
  Stamp now_{.time = start, .timing = Timing::measured};
  detail::RowLog rows_;
  std::vector<std::pair<std::size_t, std::size_t>> taken_;
};

}  // namespace recount::runtime
