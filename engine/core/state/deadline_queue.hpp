#pragma once

// Orders the resources that have a timer by their earliest deadline.

#include <cstddef>
#include <vector>

#include "engine/core/state/resource.hpp"

namespace recount::core {

// A heap in which each resource knows its own position. Moving a deadline therefore needs no search
// and no allocation, and a deadline that stays among the latest ones moves in constant time.
class DeadlineQueue {
 public:
  struct Deadline {
    Time time;
    Incarnation incarnation{};  // breaks ties
    Resource* resource = nullptr;

    bool operator<(const Deadline& other) const {
      return time != other.time ? time < other.time : incarnation < other.incarnation;
    }
  };

  // Returns null if no resource has a deadline. The result is valid until the next `schedule`.
  [[nodiscard]] const Deadline* earliest() const { return heap_.empty() ? nullptr : heap_.data(); }

  // Adds, moves or removes the resource's deadline. Time::max() means that no timer is set.
  void schedule(Resource& resource, Time deadline) {
    if (deadline != resource.scheduled_deadline) change(resource, deadline);
  }

 private:
  // Each step in the heap writes to a resource. Four children a node halve the number of steps.
  static constexpr std::size_t arity = 4;

  void change(Resource& resource, Time deadline);
  void sift(std::size_t vacant, Deadline deadline);
  void put(std::size_t position, const Deadline& deadline);

  std::vector<Deadline> heap_;
};

}  // namespace recount::core
