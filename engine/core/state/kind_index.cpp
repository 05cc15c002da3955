#include "engine/core/state/kind_index.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <numeric>

#include <fmt/format.h>

#include <recount/error.hpp>

namespace recount::core {

std::string index_value(const Resource& resource, std::size_t index) {
  const detail::IndexType& type = resource.machine->indexes[index];
  const auto throw_machine_error = [&](std::string_view cause) {
    std::throw_with_nested(MachineError(fmt::format("{}: the function of its index {:?} threw: {}",
                                                    to_string(resource.name), type.name, cause)));
  };
  try {
    return type.value(resource.instance->data());
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    throw_machine_error(error.what());
  } catch (...) {
    throw_machine_error("something that is not a std::exception");
  }
  return {};
}

// If a function throws, the resource is left out of that index.
KindIndex::Values KindIndex::values_of(const Resource& resource) {
  Values values(by_value_.size());
  for (std::size_t index = 0; index < values.size(); ++index) {
    try {
      values[index] = index_value(resource, index);
    } catch (const MachineError& error) {
      failure_ = error.what();
    }
  }
  return values;
}

void KindIndex::count(const Resource& resource, std::int64_t change) {
  const detail::Instance& instance = *resource.instance;
  for (detail::StateSet rest = instance.states; rest != 0; rest &= rest - 1)
    states_[static_cast<std::size_t>(std::countr_zero(rest))] += change;
  health_.at(static_cast<std::size_t>(instance.header.health)) += change;
  for (const StatusEntry& entry : instance.entries.span()) {
    if (entry.category == StatusEntry::Category::condition)
      conditions_[entry.name].at(static_cast<std::size_t>(entry.status)) += change;
  }
}

void KindIndex::move(const Resource& resource, const Values& from, Values to) {
  for (std::size_t index = 0; index < by_value_.size(); ++index) {
    if (from[index] == to[index]) continue;
    std::set<Entry, Order>& entries = by_value_[index];
    if (const auto old = entries.find(Position{from[index], resource.name}); old != entries.end())
      entries.erase(old);
    if (to[index].empty()) continue;
    if (is_filled_ && machine_->indexes[index].is_unique)
      new_unique_values_.emplace_back(index, to[index]);
    entries.insert({std::move(to[index]), &resource});
  }
}

void KindIndex::before_change(const Resource& resource) {
  if (resource.machine != machine_ || changed_.contains(&resource) ||
      (!is_filled_ && !by_name_.contains(&resource)))
    return;
  // An exception for the old data has been reported already, and must not fail this change.
  std::optional<std::string> failure = take_failure();
  changed_.emplace(&resource, values_of(resource));
  failure_ = std::move(failure);
  count(resource, -1);
}

void KindIndex::on_insert(const Resource& resource) {
  if (resource.machine == machine_ && by_name_.insert(&resource).second)
    changed_.emplace(&resource, Values(by_value_.size()));
}

void KindIndex::on_extract(const Resource& resource) {
  before_change(resource);
  const auto found = changed_.find(&resource);
  if (found == changed_.end()) return;
  move(resource, found->second, Values(by_value_.size()));
  changed_.erase(found);
  by_name_.erase(&resource);
}

void KindIndex::fill(const StateStore& state_store, ReadLock& lock) {
  const ResourcePool* pool = is_filled_ ? nullptr : state_store.pool_of(*machine_);
  if (pool != nullptr) {
    pool->for_each([&](const Resource& resource) {
      on_insert(resource);
      update();
      lock.yield();
    });
  }
  is_filled_ = true;
}

void KindIndex::update() {
  if (changed_.empty()) return;
  for (const auto& [resource, values] : changed_) {
    count(*resource, 1);
    move(*resource, values, values_of(*resource));
  }
  // Clearing a map takes time in proportion to its capacity.
  constexpr std::size_t many_buckets = 256;
  changed_.clear();
  if (changed_.bucket_count() > many_buckets) changed_.rehash(0);
}

std::vector<KindIndex::Duplicate> KindIndex::take_duplicates() {
  std::vector<Duplicate> duplicates;
  for (auto& [index, value] : std::exchange(new_unique_values_, {})) {
    const std::set<Entry, Order>& entries = by_value_[index];
    const auto first = entries.lower_bound(Position{value, Name()});
    const auto second = first != entries.end() ? std::next(first) : first;
    if (second != entries.end() && second->value == value)
      duplicates.push_back({machine_->indexes[index].name, std::move(value)});
  }
  return duplicates;
}

ResourceCounts KindIndex::counts(const StringPool& strings) const {
  ResourceCounts counts{.total = by_name_.size()};
  for (std::size_t state = 0; state < states_.size(); ++state)
    counts.states.emplace(machine_->states[state].name, states_[state]);
  for (std::size_t health = 0; health < health_.size(); ++health)
    counts.health.emplace(static_cast<Health>(health), health_.at(health));
  const auto set_condition = [&](std::string_view type, std::int64_t yes, std::int64_t no) {
    counts.conditions[std::string(type)] = {
        {Truth::yes, yes},
        {Truth::no, no},
        {Truth::unknown, counts.total - static_cast<std::uint64_t>(yes + no)}};
  };
  for (const ConditionType& listed : machine_->conditions) set_condition(listed.name, 0, 0);
  for (const auto& [type, by_status] : conditions_) {
    // The id of a condition that no resource has may since have been given to another string.
    if (std::reduce(by_status.begin(), by_status.end()) == 0) continue;
    set_condition(strings[type], by_status[static_cast<std::size_t>(Truth::yes)],
                  by_status[static_cast<std::size_t>(Truth::no)]);
  }
  return counts;
}

}  // namespace recount::core
