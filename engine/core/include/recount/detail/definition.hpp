#pragma once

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

struct EventType {
  Tag tag;
  bool changes_spec = false;
  bool observes_spec = false;
  bool is_child = false;
  const Definition* child = nullptr;  // the K of a Child<K>, which has none of what follows
  std::uint32_t oldest_version = 1;
  std::string (*encode)(const void* event) = nullptr;
  void (*decode)(std::uint32_t version, std::string_view bytes, void* event) = nullptr;
  Schema (*schema)(std::uint32_t version) = nullptr;
  const Tag* identity = nullptr;  // the address of the struct's own tag
};

struct StateType {
  std::string_view name;
  std::size_t region = 0;
  std::uint64_t region_states = 0;  // all the states of that region, by position
};

struct RowType {
  std::string_view from;
  std::string_view event;
  std::string_view to;  // empty for Stay
  // As the compiler spells them, so never stored. Empty for none.
  std::string_view action;
  std::string_view guard;
};

// The rows that were taken, by their position in their machine's Definition.
using RowLog = std::vector<std::pair<const Definition*, std::size_t>>;

}  // namespace detail

// A machine with its types erased, as `define` makes it. Its fields are the engine's business.
struct Definition {
  std::string_view name;
  std::uint32_t revision = 1;
  Stamping stamping = Stamping::on_status;
  bool follows_spec = false;
  std::size_t regions = 0;
  std::span<const detail::StateType> states;
  std::span<const detail::EventType> events;
  std::span<const std::string_view> timers;
  std::span<const detail::RowType> rows;
  std::span<const Profile> profiles;
  std::span<const ConditionType> conditions;
  std::span<const RenamedState> renamed_states;
  std::uint32_t data_version = 1;
  std::uint32_t oldest_data_version = 1;
  detail::Schema (*data_schema)(std::uint32_t version) = nullptr;
  std::size_t size = 0;  // of an instance
  std::size_t alignment = 0;
  detail::Instance* (*make_at)(void* place) = nullptr;
};

}  // namespace recount
