#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include <recount/context.hpp>

#include "engine/core/transition.hpp"
#include "engine/core/world.hpp"

namespace recount::core {

// One change and its cascade up through the parents, which is kept whole or undone whole. Waves
// that were kept under a savepoint can still be undone, back to it.
class Wave {
 public:
  struct Savepoint {
    std::size_t instances = 0;
    std::size_t steps = 0;
  };
  struct Changed {
    Resource* resource = nullptr;
    Cause cause;
  };

  Wave(World& world, const Rules& rules) : world_(&world), rules_(&rules) {}

  void begin(Stamp stamp);

  // Saves the resource's instance and returns it, to be changed. It is settled later.
  detail::Instance& touch(Resource& resource, Cause cause = {});
  // For running the resource's machine. It also notes whom to blame for an exception.
  [[nodiscard]] Context context(const Resource& resource);
  // Names the resource whose machine ran last.
  [[nodiscard]] std::string culprit() const;
  [[nodiscard]] const std::vector<std::string_view>& refusing_guards() const { return refusing_; }

  Resource& insert(std::unique_ptr<Resource> resource);
  // Gives the inserted resource the children that await it, and settles it, so that its own
  // parents first hear of it as it then is.
  void adopt_awaiting(Resource& inserted);
  // A link that would close a cycle leads nowhere, and leaves a caveat on the child.
  void relink(Resource& child, std::vector<Link> links);
  void remove(Resource& resource);

  // Settles all that was touched, each resource once, and children before parents.
  void cascade();
  // Whether the first resource that was touched is as it was.
  [[nodiscard]] bool changed_nothing() const;

  // Stamps the conditions and appends the transitions if they are wanted. The wave can still be
  // undone.
  void conclude(std::vector<Transition>* transitions);
  // Appends the resources that it touched, if they are wanted.
  void keep(std::vector<Changed>* changed);
  void undo();

  // Savepoints nest, and each ends in one of the two calls after this.
  [[nodiscard]] Savepoint save();
  void release();
  void roll_back(Savepoint savepoint);
  // For a change that is made between waves.
  void on_roll_back(auto step) {
    if (savepoints_ > 0) undo_steps_.emplace_back(std::move(step));
  }

  // The resource that was removed last, if it has not been forgotten.
  [[nodiscard]] const Resource* removed() const {
    return removed_.empty() ? nullptr : removed_.back().get();
  }
  void forget_removed() {
    if (savepoints_ == 0) removed_.clear();
  }

 private:
  struct Touch {
    Resource* resource = nullptr;
    std::unique_ptr<detail::Instance> before;  // null if it is new
    Cause cause;
    bool settled = false;
  };

  void undo_steps_from(std::size_t first);
  void join(Resource& child, Resource& parent);
  void part(Resource& child, Resource& parent);
  void tell(Resource& parent, const Resource& child, const detail::News& news);
  void settle(std::size_t position);
  [[nodiscard]] std::size_t next_to_settle() const;

  World* world_;
  const Rules* rules_;
  Stamp stamp_;
  std::vector<Touch> touches_;
  std::vector<std::function<void()>> undo_steps_;  // for all but the instances
  std::size_t first_step_ = 0;                     // of this wave
  std::vector<Touch> kept_;                        // under a savepoint
  std::size_t savepoints_ = 0;
  const Resource* inserted_ = nullptr;
  const Resource* leaving_ = nullptr;
  std::vector<std::unique_ptr<Resource>> removed_;
  const Resource* running_ = nullptr;
  std::vector<std::string_view> refusing_;
  Status before_;
  Status after_;
};

}  // namespace recount::core
