#pragma once

// The KindIndexes of a live engine.

#include <memory>
#include <vector>

#include <recount/outcome.hpp>

#include "engine/core/model/log.hpp"
#include "engine/core/state/kind_index.hpp"

namespace recount::core {

// Rolls back a change that has made a duplicate in a unique index.
class DuplicateValue : public OutcomeError {
 public:
  explicit DuplicateValue(const std::string& why)
      : OutcomeError({.code = Outcome::refused, .why = why}),
        why_(std::make_shared<const std::string>(why)) {}

  [[nodiscard]] Outcome outcome() const { return {.code = Outcome::refused, .why = *why_}; }

 private:
  std::shared_ptr<const std::string> why_;  // shared, so that copying the error cannot throw
};

// A machine gets its KindIndex at the first query, or at once if it has DataIndexes. So a host that
// makes no query pays nothing. The engine's lock protects the set.
class IndexSet {
 public:
  // The state and the log must outlive the set.
  IndexSet(const StateStore& state_store, const Rules& rules, const Log& log);

  [[nodiscard]] bool has_unique() const { return has_unique_; }
  // Returns the machine's index, up to date. The first call fills it, and may yield the lock.
  [[nodiscard]] const KindIndex& of(const Definition& machine, ReadLock& lock);

  // One of the next three functions must follow each change, before the lock is released.

  // For a change that cannot be refused. It logs each new duplicate.
  void update() {
    if (!indexes_.empty()) update_and_log();
  }
  // Throws DuplicateValue if the change has made a duplicate.
  void update_and_check();
  // For a rollback, which may restore a duplicate that has been logged already.
  void update_after_roll_back();

 private:
  void update_and_log();

  const StateStore* state_store_;
  const Log* log_;
  bool has_unique_;
  std::vector<std::shared_ptr<KindIndex>> indexes_;
};

}  // namespace recount::core
