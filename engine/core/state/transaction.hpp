#pragma once

// Makes one change to the in-memory state atomic. This has nothing to do with writing to disk.

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include <recount/context.hpp>

#include "engine/core/state/status_updater.hpp"

namespace recount::core {

// One change, such as a record or a timer, together with its cascade up through the parents. The
// whole change is either committed or undone. The Fold owns one Transaction and reuses it:
//
// 1. `begin`
// 2. `touch`, `insert`, `relink` or `remove`, to make the change
// 3. `cascade`, to run the `Then` rows and update the parents
// 4. `update_statuses`, to produce the transitions
// 5. `commit`; or `undo`, at any point after `begin`
//
// A batch takes a savepoint. Transactions that are committed after it can still be rolled back to
// it.
class Transaction {
 public:
  // Undo costs a copy of each instance that is touched. A replay skips that cost with `no_undo`,
  // because its records have succeeded before. If a `no_undo` transaction does fail, the state is
  // left inconsistent and must be discarded.
  enum class UndoMode : std::uint8_t { undoable, no_undo };

  // The lengths of the two undo logs when the savepoint was taken.
  struct Savepoint {
    std::size_t instances = 0;
    std::size_t steps = 0;
  };
  struct ChangedResource {
    Resource* resource = nullptr;
    Cause cause;
  };

  // All three arguments must outlive the transaction.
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

  // Adds the resource to the transaction, and returns its instance for the caller to change. The
  // resource must have a machine. Only the first call for a resource records the cause.
  detail::Instance& touch(Resource& resource, const Cause& cause = direct_cause);
  // Returns the Context for running the resource's machine. It also sets `running`, so that an
  // exception can be attributed to that resource.
  [[nodiscard]] Context context(const Resource& resource) {
    running_ = &resource;
    return {resource,
            stamp_,
            state_store_->down_until,
            *rules_,
            undo_mode_ == UndoMode::undoable ? &refusing_guards_ : nullptr,
            row_log_};
  }
  // Appends each row that is taken from now on to `rows`, unless that is null.
  void log_rows(detail::RowLog* rows) { row_log_ = rows; }
  // The resource whose machine ran last, if any.
  [[nodiscard]] const Resource* running() const { return running_; }
  // The guards that returned false in this transaction. They are collected only if it is undoable.
  [[nodiscard]] const std::vector<std::string_view>& refusing_guards() const {
    return refusing_guards_;
  }
  [[nodiscard]] StatusUpdater& status_updater() { return status_updater_; }

  // Adds a newly allocated resource to the store. If its name is taken, destroys the resource and
  // returns false.
  bool insert(Resource& resource);
  // Attaches the children that already link to the new resource by name, and runs the resource to
  // completion. Call it before `relink`, so that the first summary that its own parents see is
  // complete.
  void attach_waiting_children(Resource& inserted);
  // Replaces the child's links, and notifies each parent that it gains or loses. A link that would
  // form a cycle is not followed, and the child gets a note.
  void relink(Resource& child, std::vector<Link> links);
  // Notifies the resource's parents, detaches its children, and takes it out of the store. Its
  // memory stays valid until `destroy_removed`.
  void remove(Resource& resource);

  // Sends the parent a Child<> event, if its machine lists the child's.
  void notify_parent(Resource& parent, const Resource& child, const detail::ChildUpdate& update);

  // Runs each touched resource to completion once, children before parents. A changed summary
  // touches the resource's parents, which then run in their turn.
  void cascade();
  // One step of a cascade whose order the caller chooses: runs the resource to completion if it has
  // been touched. Call it once for each resource, children before parents.
  void complete(Resource& resource);
  // Whether the first resource that was touched still has the same states, data and timers. The
  // transaction must be undoable, and that resource must not be new.
  [[nodiscard]] bool changed_nothing() const;

  // Updates the status of each touched resource, and appends the transitions. The transaction can
  // still be undone afterwards.
  void update_statuses();
  // Ends the transaction and keeps its changes. Appends the touched resources to `changed`, unless
  // that is null.
  void commit(std::vector<ChangedResource>* changed);
  // Ends the transaction and reverts its changes. The caller must discard its transitions.
  void undo();

  // Savepoints nest. End each one with either `release`, which keeps the changes, or `roll_back`.
  [[nodiscard]] Savepoint save();
  void release();
  [[nodiscard]] bool has_savepoint() const { return savepoints_ > 0; }
  void roll_back(Savepoint savepoint);
  // Registers a function that reverts a change which `undo` does not cover, such as moving the
  // head. It runs only if an enclosing savepoint is rolled back.
  void on_roll_back(auto step) {
    if (savepoints_ > 0) undo_steps_.emplace_back(std::move(step));
  }

  // The resource that was removed last, unless it has been destroyed.
  [[nodiscard]] const Resource* removed() const {
    return removed_.empty() ? nullptr : removed_.back();
  }
  // Frees the removed resources, unless a savepoint may still need to restore them.
  void destroy_removed() {
    for (; !removed_.empty() && savepoints_ == 0; removed_.pop_back())
      state_store_->destroy(*removed_.back());
  }

 private:
  // A resource that the transaction has touched.
  struct Touch {
    Resource* resource = nullptr;
    // A copy for undo. It is null if the resource is new, or if the mode is `no_undo`.
    std::unique_ptr<detail::Instance> before;
    detail::StateSet states = 0;  // the states before the transaction
    Cause cause;
    bool is_complete = false;  // it has been run to completion
  };
  class ParentNotifier;

  void on_undo(auto step) {
    if (undo_mode_ == UndoMode::undoable) undo_steps_.emplace_back(std::move(step));
  }
  void add_touch(Resource& resource, Incarnation child, StringId timer);
  void undo_steps_from(std::size_t first);
  void attach_child(Resource& child, Resource& parent);
  void detach_child(Resource& child, Resource& parent);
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
  // Functions that revert everything except changes to instances, oldest first.
  std::vector<std::function<void()>> undo_steps_;
  std::size_t first_step_ = 0;  // the current transaction's first undo step
  // The touches of transactions that were committed under a savepoint, oldest first.
  std::vector<Touch> committed_touches_;
  std::size_t savepoints_ = 0;  // how many are open
  const Resource* inserted_ = nullptr;
  const Resource* removing_ = nullptr;
  std::vector<Resource*> removed_;
  const Resource* running_ = nullptr;
  std::vector<std::string_view> refusing_guards_;
  detail::RowLog* row_log_ = nullptr;
};

}  // namespace recount::core
