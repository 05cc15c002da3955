#include "engine/core/state/deadline_queue.hpp"

#include <algorithm>
#include <span>

namespace recount::core {

void DeadlineQueue::change(Resource& resource, Time deadline) {
  Deadline entry{.time = deadline, .incarnation = resource.incarnation, .resource = &resource};
  if (resource.scheduled_deadline == Time::max()) {
    heap_.push_back(entry);
    resource.deadline_position = static_cast<std::uint32_t>(heap_.size() - 1);
  } else if (deadline == Time::max()) {
    // The last entry takes the place of the removed one.
    entry = heap_.back();
    heap_.pop_back();
  }
  resource.scheduled_deadline = deadline;
  if (resource.deadline_position < heap_.size()) sift(resource.deadline_position, entry);
}

// Moves the vacant position up or down to where the deadline belongs, and puts the deadline there.
void DeadlineQueue::sift(std::size_t vacant, Deadline deadline) {
  while (vacant > 0 && deadline < heap_[(vacant - 1) / arity]) {
    const std::size_t above = (vacant - 1) / arity;
    put(vacant, heap_[above]);
    vacant = above;
  }
  for (std::size_t first = vacant * arity + 1; first < heap_.size(); first = vacant * arity + 1) {
    const auto below = std::span(heap_).subspan(first, std::min(arity, heap_.size() - first));
    const auto least = std::min_element(below.begin(), below.end());
    if (deadline < *least) break;
    put(vacant, *least);
    vacant = first + static_cast<std::size_t>(least - below.begin());
  }
  put(vacant, deadline);
}

void DeadlineQueue::put(std::size_t position, const Deadline& deadline) {
  heap_[position] = deadline;
  deadline.resource->deadline_position = static_cast<std::uint32_t>(position);
}

}  // namespace recount::core
