#pragma once

// A hash of a set of transitions, which lets threads compare a replay with the journal without
// sharing a string pool or an order.

#include <cstdint>

#include "engine/core/model/transition.hpp"

namespace recount::core {

// The sum of a 64-bit hash of each transition. The hash covers the record, the resource, the field
// and the new value. It is never stored.
class TransitionSum {
 public:
  [[gnu::always_inline]] void add(Sequence record, const Subject& subject, StatusField field,
                                  std::int64_t value, const StringPool& strings) {
    constexpr std::uint64_t first_seed = 0x9e3779b97f4a7c15;
    constexpr std::uint64_t second_seed = 0xc2b2ae3d27d4eb4f;
    constexpr std::uint64_t third_seed = 0x165667b19e3779f9;
    const bool has_text = is_text(field.aspect);
    const std::uint64_t text = strings.hash(has_text ? to_string_id(value) : StringId::empty);
    const std::uint64_t place = static_cast<std::uint64_t>(field.aspect) << 48U |
                                static_cast<std::uint64_t>(field.region) << 56U |
                                static_cast<std::uint64_t>(subject.view) << 47U;
    const std::uint64_t where = number(record) * first_seed +
                                mix(number(subject.resource) ^ place, second_seed) +
                                strings.hash(field.name);
    sum_ += mix(where, (has_text ? text : static_cast<std::uint64_t>(value)) ^ third_seed);
  }

  void operator+=(TransitionSum other) { sum_ += other.sum_; }
  bool operator==(const TransitionSum&) const = default;

 private:
  static std::uint64_t mix(std::uint64_t left, std::uint64_t right) {
    __extension__ const auto product = static_cast<unsigned __int128>(left) * right;
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
  }

  std::uint64_t sum_ = 0;
};

}  // namespace recount::core
