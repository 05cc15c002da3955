#pragma once

#include <recount/kinds/workload.hpp>

namespace recount::workload {

// Only the kubelet knows whether a Pod is ready, so its report is a fact here.
struct Pod {
  static constexpr std::string_view kind = "Pod";

  enum class Phase : std::uint8_t { none, pending, running, succeeded, failed, unknown };
  friend constexpr auto names(Phase /*unused*/) {
    return std::array{"", "Pending", "Running", "Succeeded", "Failed", "Unknown"};
  }

  // What keeps the Pod, or one of its containers, from running.
  struct Obstacle {
    std::string reason;
    std::string message;

    RECOUNT_FIELDS(reason, message)
    bool operator==(const Obstacle&) const = default;
  };

  struct Observed {
    static constexpr Tag tag{"Observed"};

    Phase phase{};
    std::optional<Condition> ready;
    bool deleting = false;
    Labels labels;
    std::vector<Obstacle> obstacles;

    RECOUNT_FIELDS(phase, ready, deleting, labels, obstacles)
    bool operator==(const Observed&) const = default;
  };

  using Events = recount::Events<Observed, DeletionStarted>;
  using Data = Observed;

  struct Summary {
    Phase phase{};
    bool deleting = false;
    bool ready = false;
    std::optional<Time> ready_since;
    Labels labels;

    [[nodiscard]] bool is_terminal() const {
      return phase == Phase::succeeded || phase == Phase::failed;
    }
    bool operator==(const Summary&) const = default;
  };

  static const Definition definition;
};

}  // namespace recount::workload
