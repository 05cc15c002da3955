#pragma once

// The description of a machine that `define` builds at compile time. It lets the engine run any
// machine without being a template.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <recount/detail/schema.hpp>
#include <recount/traits.hpp>

namespace recount {

struct Definition;

namespace detail {

class Instance;

// One of a kind's events, with its C++ type erased.
struct EventType {
  Tag tag;
  bool changes_spec = false;
  bool observes_spec = false;
  bool is_child = false;
  // For Child<K>, the definition of K. Such an event is never stored, so the members below are
  // unset.
  const Definition* child = nullptr;
  std::uint32_t oldest_version = 1;  // the oldest version that `decode` can upgrade
  std::string (*encode)(const void* event) = nullptr;
  void (*decode)(std::uint32_t version, std::string_view bytes, void* event) = nullptr;
  Schema (*schema)(std::uint32_t version) = nullptr;
  const Tag* identity = nullptr;  // the address of the struct's `tag`, which identifies its type
};

struct StateType {
  std::string_view name;
  std::size_t region = 0;
  std::uint64_t region_states = 0;  // the StateSet of all the states in that region
};

// A DataIndex, with the type of the data erased.
struct IndexType {
  std::string_view name;
  std::string (*value)(const void* data) = nullptr;
  bool is_unique = false;
};

// The names in one row of a table, for diagrams, for the explorer and for the table's hash.
struct RowType {
  std::string_view from;
  std::string_view event;
  std::string_view to;  // empty for Stay
  // The names of the functions, or empty for `none`. They depend on the compiler, so they are never
  // stored or hashed.
  std::string_view action;
  std::string_view guard;
};

// The rows that were taken, each as a machine and an index into that machine's `rows`.
using RowLog = std::vector<std::pair<const Definition*, std::size_t>>;

}  // namespace detail

// A machine with its types erased, as `define` returns it. A host passes it to `Rules`, and must
// not use its fields, which may change in any release.
struct Definition {
  std::string_view name;
  std::uint32_t revision = 1;
  Stamping stamping = Stamping::on_status;
  bool follows_spec = false;
  bool is_built_in = false;
  bool has_retally = false;
  bool has_finalizer = false;
  bool lists_every_condition = false;
  std::size_t regions = 0;
  std::span<const detail::StateType> states;  // the initial states come first, in order of region
  std::span<const detail::EventType> events;
  std::span<const std::string_view> timers;
  std::span<const bool> counts_uptime;  // for each timer, whether it is an `AfterUptime`
  std::span<const detail::RowType> rows;
  std::span<const Profile> profiles;
  std::span<const ConditionType> conditions;
  std::span<const RenamedState> renamed_states;
  std::span<const detail::IndexType> indexes;
  std::uint32_t data_version = 1;
  std::uint32_t oldest_data_version = 1;
  detail::Schema (*data_schema)(std::uint32_t version) = nullptr;
  // Null if the kind has no Summary, or has one that cannot be stored.
  detail::Schema (*summary_schema)() = nullptr;
  std::size_t size = 0;  // `size` and `alignment` are those of an Instance
  std::size_t alignment = 0;
  // Constructs an Instance in memory of that size and alignment.
  detail::Instance* (*make_at)(void* place) = nullptr;
};

}  // namespace recount
