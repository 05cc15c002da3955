#include "engine/core/write/index_set.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>

namespace recount::core {

IndexSet::IndexSet(const StateStore& state_store, const Rules& rules, const Log& log)
    : state_store_(&state_store), log_(&log), has_unique_(!unique_indexes_of(rules).empty()) {
  for (ReadLock no_lock; const Definition* machine : rules.machines()) {
    if (!machine->indexes.empty()) std::ignore = of(*machine, no_lock);
  }
  update();
}

const KindIndex& IndexSet::of(const Definition& machine, ReadLock& lock) {
  auto found = std::ranges::find_if(
      indexes_, [&](const auto& index) { return &index->machine() == &machine; });
  if (found == indexes_.end()) {
    found = indexes_.insert(found, std::make_shared<KindIndex>(machine));
    state_store_->add_observer(*found);
  }
  KindIndex& index = **found;
  index.update();
  index.fill(*state_store_, lock);
  return index;
}

void IndexSet::update_and_log() {
  for (const auto& index : indexes_) {
    index->update();
    if (std::optional<std::string> failure = index->take_failure())
      log_->error("index_failed", *failure + "; the resource is not in that index");
    for (const auto& [name, value] : index->take_duplicates()) {
      log_->error(
          "duplicate_value",
          fmt::format("a timer has given a second {} the value {:?} in the unique index {:?}",
                      index->machine().name, value, name));
    }
  }
}

// The explanation is stored with an idempotency key. So it gives neither the value nor the other
// resource, which may be forgotten later.
void IndexSet::update_and_check() {
  for (const auto& index : indexes_) {
    index->update();
    const std::vector<KindIndex::Duplicate> duplicates = index->take_duplicates();
    if (duplicates.empty()) continue;
    throw DuplicateValue(fmt::format("another {} has the same value in the unique index {:?}",
                                     index->machine().name, duplicates[0].index));
  }
}

void IndexSet::update_after_roll_back() {
  for (const auto& index : indexes_) {
    index->update();
    std::ignore = index->take_duplicates();
    std::ignore = index->take_failure();
  }
}

}  // namespace recount::core
