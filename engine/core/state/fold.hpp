#pragma once

// Applies records to the in-memory state.

#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <recount/detail/codec.hpp>
#include <recount/outcome.hpp>

#include "engine/core/model/annotations.hpp"
#include "engine/core/model/unreadable_kind.hpp"
#include "engine/core/state/transaction.hpp"

namespace recount::core {

// What `Fold::carry_forward` does, besides sending each parent any change of a child's summary.
struct CarryPlan {
  // The resources of these machines start their new timers, and run their `Then` rows and `report`.
  std::set<const Definition*> changed;
  std::set<const Definition*> to_retally;
  // A parent and a child. Each such parent is told of all its children of that machine.
  std::set<std::pair<const Definition*, const Definition*>> new_children;
};

// Whether the resource's parents were last sent a summary that its machine no longer computes.
[[nodiscard]] bool has_stale_summary(const Resource& resource);

// The only code that changes the state. Live sends, recovery, questions about the past and
// verification all use it, which is why they agree. It owns the StateStore, does no I/O, and has no
// lock of its own.
//
// A writer calls `try_apply`, and then `accept` if it decides to store the record. A replay under
// the rules that wrote the journal calls `redo` instead.
class Fold {
 public:
  // The rules and the catalog must outlive the fold.
  Fold(const Rules& rules, const Catalog& catalog)
      : rules_(&rules), catalog_(&catalog), transaction_(state_store_, rules, transitions_) {}
  Fold(const Fold&) = delete;
  Fold& operator=(const Fold&) = delete;
  ~Fold() = default;

  // Fires the timers that are due by the record's time, and then applies the record. If the outcome
  // is not `applied`, or if a MachineError is thrown, the record has changed nothing, but the
  // timers' changes remain. The same holds if UnreadableKind is thrown for the record's event.
  Outcome try_apply(const Record& record) {
    return try_apply(record, Transaction::UndoMode::undoable, nullptr);
  }
  // Makes the record that was just tried the head, and fires any timers that it made due.
  void accept(const Record& record);
  // A faster `try_apply` and `accept`, without undo, for a record that was applied under these same
  // rules when it was written. Returns whether the record was applied again. After a MachineError
  // the state is inconsistent and must be discarded. `hint` is the result of
  // `StateStore::find` for the record's resource, or null.
  bool redo(const Record& record, Resource* hint);
  // Moves past a record that another partition folds, as if that record were a tick.
  void skip(const Record& record);
  // Applies a record's stored transitions to the resources whose machines this build lacks. Call it
  // after `accept` or `redo`.
  void apply_recorded(std::span<const Transition> recorded);
  // Fires the timers that are due by that time, without a record. The state then differs from the
  // journal, so use this only on a fold that will not be written or snapshotted.
  void advance(Time time);
  // Moves each `AfterUptime` deadline by the part of the time up to `until` that is neither before
  // the last record nor in an earlier downtime. A record's annotation has the same effect.
  void add_downtime(Time until);
  // From now on, a timer that throws makes its resource Failed, whatever the record's annotations
  // say. A writer calls this, and annotates each record that has `timer_failures`.
  void start_writing() { is_writing_ = true; }

  // Takes a savepoint for a batch. Everything that is applied after it can be reverted with
  // `roll_back`, or kept with `release`.
  [[nodiscard]] Transaction::Savepoint save();
  void release() {
    transaction_.release();
    expire_keys();
  }
  void roll_back(Transaction::Savepoint savepoint) { transaction_.roll_back(savepoint); }

  // The net transitions since the last `try_apply`, `redo` or `advance` began.
  [[nodiscard]] std::span<const Transition> transitions() const { return transitions_; }
  // The resources whose machines ran since the last `try_apply` began, each with the cause that
  // reached it first. `redo` does not keep this list.
  [[nodiscard]] std::span<const Transaction::ChangedResource> changed() const { return changed_; }
  // A sentence for each timer that has been dropped since the last `try_apply` or `carry_forward`
  // began.
  [[nodiscard]] std::span<const std::string> timer_failures() const { return timer_failures_; }
  // Like `StateStore::find`, but it also finds the resource that the last record removed.
  [[nodiscard]] const Resource* find(Incarnation incarnation) const;
  [[nodiscard]] const StateStore& state_store() const { return state_store_; }
  [[nodiscard]] StateStore& state_store() { return state_store_; }
  // Replaces the whole state, for example with one that was loaded from a snapshot.
  void replace_state_store(StateStore state_store);
  // Prepares the base of a pruned journal for a rebuild under other rules: one resource at a time,
  // it updates the timers, runs the `Then` rows, and recomputes the status. Journals of format 1
  // hold the results of such rebuilds, so the order must not change.
  void reevaluate_all(Stamp stamp);
  // Brings a host's state in line with new rules, as one change at the time `now`. After a
  // MachineError the state must be discarded. It produces no transitions.
  void carry_forward(const CarryPlan& plan, Stamp now);
  // Tells the parent that a child's summary is no longer `before`. The parent's `Then` rows and
  // `report` do not run until `carry_forward`.
  void correct_parent(Resource& parent, const Resource& child, const void* before);
  // Appends the rows that later calls of `try_apply` take to `rows`, for the explorer.
  void log_rows(detail::RowLog* rows) { transaction_.log_rows(rows); }

 private:
  Outcome try_apply(const Record& record, Transaction::UndoMode undo_mode, Resource* hint);
  bool redo_in_transaction(const Record& record, Resource* hint);
  void advance_head(const Record& record);
  // Keys must not expire under a savepoint, because a rollback would move the time back.
  void expire_keys() {
    if (!transaction_.has_savepoint()) state_store_.expire_keys();
  }
  Outcome apply(const Record& record, Resource* hint);
  Outcome apply_create(const Record& record);
  Outcome apply_event(Resource& resource, const Record& record);
  [[nodiscard]] Outcome refusal(const Resource& resource, const Catalog::Entry& event) const;
  Outcome apply_link(Resource& resource, const Record& record);
  void apply_reported(Resource& resource, const Record& record);
  void apply_coverage(Resource* resource, const Record& record);
  void apply_ruleset(const Record& record);
  void apply_key(const Record& record);
  void apply_note(Resource& resource, const Record& record);
  Outcome apply_terminate(Resource& resource);
  bool step(Resource& resource, const Catalog::Entry& event, std::string_view payload,
            const Context& context);
  void finish_transaction();
  [[noreturn]] void undo_and_rethrow();

  void prepare_to_carry(Resource& resource, const CarryPlan& plan);

  void begin_timers_of(const Record& record);
  void fire_due_timers(Stamp limit);
  void fire_timers_at(Stamp now, std::size_t first_transition);
  void fire_timer(Resource& resource, std::size_t timer, Stamp now);
  void drop_timer(Resource& resource, std::size_t timer, Stamp now, std::string_view cause);

  const Rules* rules_;
  const Catalog* catalog_;
  StateStore state_store_;
  std::vector<Transition> transitions_;
  Transaction transaction_;
  Decoder decoder_;
  // The index of the record's first transition. Earlier ones come from timers that fired before it.
  std::size_t first_record_transition_ = 0;
  Resource* target_ = nullptr;  // the resource that the last tried record was addressed to
  std::vector<Transaction::ChangedResource> changed_;
  std::vector<std::string> timer_failures_;
  bool is_writing_ = false;
  bool fails_timers_ = false;  // for the timers that are being fired
};

}  // namespace recount::core
