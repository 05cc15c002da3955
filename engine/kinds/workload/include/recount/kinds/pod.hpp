#pragma once

// The Pod kind: its events, and the summary that its owner sees.

#include <recount/kinds/workload.hpp>

namespace recount::workload {

// Only the kubelet knows whether a Pod is running and ready, so this machine takes the Pod's
// reported status as a fact instead of deriving it.
struct Pod {
  static constexpr std::string_view kind = "Pod";

  enum class Phase : std::uint8_t { none, pending, running, succeeded, failed, unknown };
  friend constexpr auto names(Phase /*unused*/) {
    return std::array{"", "Pending", "Running", "Succeeded", "Failed", "Unknown"};
  }

  // A reason why the Pod or one of its containers is not running, such as ImagePullBackOff.
  struct Obstacle {
    std::string reason;
    std::string message;

    RECOUNT_FIELDS(reason, message)
    bool operator==(const Obstacle&) const = default;
  };

  // The Pod's current status and labels.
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

  // What the Pod's owner sees of it.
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
