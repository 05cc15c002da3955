#pragma once

#include <span>
#include <vector>

#include <recount/detail/codec.hpp>
#include <recount/outcome.hpp>

#include "engine/core/state/transaction.hpp"

namespace recount::core {

// The one place where a record changes the state. Live sends, recovery, questions about the past
// and verification all come through here. It does no I/O.
class Fold {
 public:
  // Both must outlive it.
  Fold(const Rules& rules, const Catalog& catalog)
      : rules_(&rules), catalog_(&catalog), transaction_(state_store_, rules, transitions_) {}
  Fold(const Fold&) = delete;
  Fold& operator=(const Fold&) = delete;
  ~Fold() = default;

  // Fires the timers that are due, and then does what the record says. Unless the outcome is
  // `applied`, or if MachineError is thrown, only the timers have changed anything.
  Outcome try_apply(const Record& record) {
    return try_apply(record, Transaction::UndoMode::undoable);
  }
  // Makes the attempted record the head, and fires the timers that it made due.
  void accept(const Record& record);
  // Both, for a record that applied when it was written, under these same rules. It returns whether
  // it applied again. A MachineError spoils the state. `hint` may be the addressed resource.
  bool redo(const Record& record, Resource* hint);
  // After `accept`: gives the resources that have no machine here their recorded transitions.
  void apply_recorded(std::span<const Transition> recorded);
  // Fires the timers that are due by then, without a record. For a copy that is then thrown away.
  void advance(Time time);

  // All that is folded after `save` can be undone, until the matching `release`.
  [[nodiscard]] Transaction::Savepoint save();
  void release() {
    transaction_.release();
    expire_keys();
  }
  void roll_back(Transaction::Savepoint savepoint) { transaction_.roll_back(savepoint); }

  // The net transitions since the last `attempt`, `redo` or `advance` began.
  [[nodiscard]] std::span<const Transition> transitions() const { return transitions_; }
  // The resources whose machines ran since the last `attempt` began, with what reached each first.
  [[nodiscard]] std::span<const Transaction::ChangedResource> changed() const { return changed_; }
  // Also finds the resource that the last record removed.
  [[nodiscard]] const Resource* find(Incarnation incarnation) const;
  [[nodiscard]] const StateStore& state_store() const { return state_store_; }
  [[nodiscard]] StateStore& state_store() { return state_store_; }
  void replace_state_store(StateStore state_store);
  // Settles and restates each resource, whose state was reached under other rules.
  void reevaluate_all(Stamp stamp);
  // Of what is attempted from now on.
  void log_rows(detail::RowLog* rows) { transaction_.log_rows(rows); }

 private:
  Outcome try_apply(const Record& record, Transaction::UndoMode undo_mode);
  bool redo_in_transaction(const Record& record);
  void advance_head(const Record& record);
  // Not while the time may yet be rolled back.
  void expire_keys() {
    if (!transaction_.has_savepoint()) state_store_.idempotency_keys.expire(state_store_.time);
  }
  Outcome apply(const Record& record);
  Outcome apply_create(const Record& record);
  Outcome apply_event(Resource& resource, const Record& record);
  [[nodiscard]] Outcome refusal(const Resource& resource, const Catalog::Entry& event) const;
  Outcome apply_link(Resource& resource, const Record& record);
  void apply_reported(Resource& resource, const Record& record);
  void apply_coverage(Resource* resource, const Record& record);
  void apply_key(const Record& record);
  bool step(Resource& resource, const Catalog::Entry& event, std::string_view payload,
            const Context& context);
  void finish_transaction();
  [[noreturn]] void undo_and_rethrow();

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
  std::size_t first_record_transition_ =
      0;                        // where the record's begin, after those of earlier timers
  Resource* target_ = nullptr;  // by the record that was attempted
  std::vector<Transaction::ChangedResource> changed_;
};

}  // namespace recount::core
