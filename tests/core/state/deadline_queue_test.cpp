#include "engine/core/state/deadline_queue.hpp"

#include <random>
#include <set>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

namespace recount::core {
namespace {

TEST(DeadlineQueue, OrdersByTimeAndThenIncarnationAsDeadlinesMoveAndGo) {
  std::vector<Resource> resources(200);
  for (std::uint64_t created = 0; Resource & resource : resources)
    resource.incarnation = Incarnation{++created};
  DeadlineQueue queue;
  std::set<std::pair<Time, Resource*>> model;  // the addresses are in order of incarnation
  std::mt19937 random(1);
  for (int step = 0; step < 20'000; ++step) {
    // Often take the earliest, as a timer that fires does. Few times make for many ties.
    Resource& resource = !model.empty() && random() % 3 == 0
                             ? *model.begin()->second
                             : resources[random() % resources.size()];
    const Time deadline = random() % 4 == 0 ? Time::max() : Time(Duration(random() % 50));
    model.erase({resource.scheduled_deadline, &resource});
    if (deadline != Time::max()) model.emplace(deadline, &resource);
    queue.schedule(resource, deadline);
    const DeadlineQueue::Deadline* earliest = queue.earliest();
    ASSERT_EQ(earliest == nullptr, model.empty());
    if (earliest == nullptr) continue;
    ASSERT_TRUE(std::pair(earliest->time, earliest->resource) == *model.begin()) << step;
  }
}

}  // namespace
}  // namespace recount::core
