#pragma once

// What a live engine keeps up to date so that a query need not look at every resource. It is not
// part of the state: no record, snapshot or replay depends on it.

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include <recount/query.hpp>

#include "engine/core/state/state_store.hpp"

namespace recount::core {

// Returns the resource's value in that index of its machine. Throws MachineError.
[[nodiscard]] std::string index_value(const Resource& resource, std::size_t index);

// The resources of one machine in order of name, their counts, and the machine's DataIndexes. The
// engine's lock protects it.
//
// A change first takes its resources out of the counts. `update` then counts them again, and moves
// them within the indexes. The other functions may be called only after an `update`.
class KindIndex final : public StateObserver {
 public:
  // In the order of names, the value is empty.
  struct Entry {
    std::string value;
    const Resource* resource = nullptr;
  };
  struct Position {
    std::string_view value;
    const Name& name;
  };
  struct Order {
    using is_transparent = void;

    static Position position_of(const Entry& entry) { return {entry.value, entry.resource->name}; }
    static Position position_of(const Resource* resource) { return {{}, resource->name}; }
    static Position position_of(const Position& position) { return position; }
    bool operator()(const auto& left, const auto& right) const {
      const Position one = position_of(left);
      const Position other = position_of(right);
      const int order = one.value.compare(other.value);
      return order != 0 ? order < 0 : one.name < other.name;
    }
  };
  // Two resources that have the same value in a unique index.
  struct Duplicate {
    std::string_view index;
    std::string value;
  };

  static const Resource& resource_of(const Entry& entry) { return *entry.resource; }
  static const Resource& resource_of(const Resource* resource) { return *resource; }

  explicit KindIndex(const Definition& machine)
      : machine_(&machine), by_value_(machine.indexes.size()), states_(machine.states.size()) {}

  void before_change(const Resource& resource) override;
  void on_insert(const Resource& resource) override;
  void on_extract(const Resource& resource) override;

  // Adds the resources that existed before this became an observer of the state. Several threads
  // may be doing so at once.
  void fill(const StateStore& state_store, ReadLock& lock);
  void update();

  [[nodiscard]] const Definition& machine() const { return *machine_; }
  [[nodiscard]] const std::set<const Resource*, Order>& by_name() const { return by_name_; }
  [[nodiscard]] const std::set<Entry, Order>& by_value(std::size_t index) const {
    return by_value_[index];
  }
  [[nodiscard]] ResourceCounts counts(const StringPool& strings) const;

  // Returns the duplicates that have arisen since the last call, and still exist.
  [[nodiscard]] std::vector<Duplicate> take_duplicates();
  // Returns the message of the last exception from an index's function, and forgets it.
  [[nodiscard]] std::optional<std::string> take_failure() { return std::exchange(failure_, {}); }

 private:
  using Values = boost::container::small_vector<std::string, 2>;  // one for each index

  [[nodiscard]] Values values_of(const Resource& resource);
  void count(const Resource& resource, std::int64_t change);
  void move(const Resource& resource, const Values& from, Values to);

  const Definition* machine_;
  bool is_filled_ = false;
  std::set<const Resource*, Order> by_name_;
  std::vector<std::set<Entry, Order>> by_value_;
  // The resources that are waiting for `update`, with the values under which they are indexed.
  boost::unordered_flat_map<const Resource*, Values> changed_;
  std::vector<std::pair<std::size_t, std::string>> new_unique_values_;  // by index
  std::optional<std::string> failure_;

  std::vector<std::int64_t> states_;
  std::array<std::int64_t, names(Health{}).size()> health_{};
  boost::unordered_flat_map<StringId, std::array<std::int64_t, names(Truth{}).size()>> conditions_;
};

}  // namespace recount::core
