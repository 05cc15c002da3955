#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include <recount/context.hpp>

#include "engine/core/state/status_updater.hpp"

namespace recount::core {

// One change and its cascade up through the parents, which is kept whole or undone whole. Waves
// that were kept under a savepoint can still be undone, back to it.
class Transaction {
 public:
  // Being ready to undo costs a copy of each instance, which a change that is known to have
  // succeeded before can do without. If such a wave does fail, the state is spoiled.
  enum class UndoMode : std::uint8_t { undoable, no_undo };

  struct Savepoint {
    std::size_t instances = 0;
    std::size_t steps = 0;
  };
  struct ChangedResource {
    Resource* resource = nullptr;
    Cause cause;
  };

  Transaction(StateStore& state_store, const Rules& rules, std::vector<Transition>& transitions)
      : state_store_(&state_store),
        rules_(&rules),
        transitions_(&transitions),
        status_updater_(state_store, rules, transitions) {}

  void begin(Stamp stamp, UndoMode undo_mode) {
    stamp_ = stamp;
    undo_mode_ = undo_mode;
    first_step_ = undo_steps_.size();
    inserted_ = removing_ = running_ = nullptr;
    refusing_guards_.clear();
  }
  [[nodiscard]] UndoMode undo_mode() const { return undo_mode_; }

  // Returns the resource's instance, to be changed. It is settled later.
  detail::Instance& touch(Resource& resource, Cause cause = {});
  // For running the resource's machine. It also notes whom to blame for an exception.
  [[nodiscard]] Context context(const Resource& resource) {
    running_ = &resource;
    return {resource, stamp_, *rules_,
            undo_mode_ == UndoMode::undoable ? &refusing_guards_ : nullptr, row_log_};
  }
  void log_rows(detail::RowLog* rows) { row_log_ = rows; }
  // The resource whose machine ran last, if any.
  [[nodiscard]] const Resource* running() const { return running_; }
  [[nodiscard]] const std::vector<std::string_view>& refusing_guards() const {
    return refusing_guards_;
  }
  [[nodiscard]] StatusUpdater& status_updater() { return status_updater_; }

  // Destroys the resource if its name is taken, and returns whether it was not.
  bool insert(Resource& resource);
  // Gives the inserted resource the children that await it, and settles it, so that its own
  // parents first hear of it as it then is.
  void attach_waiting_children(Resource& inserted);
  // A link that would close a cycle leads nowhere, and leaves a caveat on the child.
  void relink(Resource& child, std::vector<Link> links);
  void remove(Resource& resource);

  // Settles all that was touched, each resource once, and children before parents.
  void cascade();
  // Whether the first resource that was touched is as it was. Only an undoable wave can tell.
  [[nodiscard]] bool changed_nothing() const;

  // Restates what was touched, and appends the transitions. The wave can still be undone.
  void update_statuses();
  // Appends the resources that it touched, if they are wanted.
  void commit(std::vector<ChangedResource>* changed);
  void undo();

  // Savepoints nest, and each ends in one of the two calls after this.
  [[nodiscard]] Savepoint save();
  void release();
  [[nodiscard]] bool has_savepoint() const { return savepoints_ > 0; }
  void roll_back(Savepoint savepoint);
  // For a change that is made between waves.
  void on_roll_back(auto step) {
    if (savepoints_ > 0) undo_steps_.emplace_back(std::move(step));
  }

  // The resource that was removed last, if it has not been forgotten.
  [[nodiscard]] const Resource* removed() const {
    return removed_.empty() ? nullptr : removed_.back();
  }
  void destroy_removed() {
    for (; !removed_.empty() && savepoints_ == 0; removed_.pop_back())
      state_store_->destroy(*removed_.back());
  }

 private:
  struct Touch {
    Resource* resource = nullptr;
    std::unique_ptr<detail::Instance> before;  // null if it is new, or the wave is trusting
    detail::StateSet states = 0;               // before
    Cause cause;
    bool is_complete = false;
  };
  class ParentNotifier;

  void on_undo(auto step) {
    if (undo_mode_ == UndoMode::undoable) undo_steps_.emplace_back(std::move(step));
  }
  void undo_steps_from(std::size_t first);
  void attach_child(Resource& child, Resource& parent);
  void detach_child(Resource& child, Resource& parent);
  void notify_parent(Resource& parent, const Resource& child, const detail::ChildUpdate& update);
  void run_to_completion(std::size_t position);
  [[nodiscard]] std::size_t next_to_complete() const;

  StateStore* state_store_;
  const Rules* rules_;
  std::vector<Transition>* transitions_;
  StatusUpdater status_updater_;
  Stamp stamp_;
  UndoMode undo_mode_{};
  std::vector<Touch> touches_;
  std::size_t incomplete_count_ = 0;
  std::vector<std::function<void()>> undo_steps_;  // for all but the instances
  std::size_t first_step_ = 0;                     // of this wave
  std::vector<Touch> committed_touches_;           // under a savepoint
  std::size_t savepoints_ = 0;
  const Resource* inserted_ = nullptr;
  const Resource* removing_ = nullptr;
  std::vector<Resource*> removed_;
  const Resource* running_ = nullptr;
  std::vector<std::string_view> refusing_guards_;
  detail::RowLog* row_log_ = nullptr;
};

}  // namespace recount::core
