#pragma once

// The error for a state, a condition or an index that a machine does not have.

#include <string_view>
#include <vector>

#include <fmt/format.h>

#include <recount/detail/definition.hpp>
#include <recount/error.hpp>

namespace recount::core {

// Each element of `known` has a `name`.
[[noreturn]] void throw_unknown_name(const Definition& machine, std::string_view category,
                                     std::string_view name, const auto& known) {
  std::vector<std::string_view> choices;
  choices.reserve(known.size());
  for (const auto& each : known) choices.push_back(each.name);
  if (choices.empty()) choices.emplace_back("none");
  throw UsageError(fmt::format("{} has no {} {:?}; it has: {}", machine.name, category, name,
                               fmt::join(choices, ", ")));
}

}  // namespace recount::core
