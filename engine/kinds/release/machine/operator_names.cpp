#include "engine/kinds/release/machine/operator_names.hpp"

#include <algorithm>
#include <array>

namespace recount::release {
namespace {

bool is_name_character(char character) {
  return (character >= 'a' && character <= 'z') || (character >= '0' && character <= '9') ||
         character == '-' || character == '.';
}

// Adds the names in a comma-separated list at the start of `text`, such as "a, b, c are degraded".
void parse_name_list(std::string_view text, std::set<std::string>& names) {
  while (true) {
    const std::string_view name(text.begin(), std::ranges::find_if_not(text, is_name_character));
    if (name.empty()) return;
    names.emplace(name.substr(0, name.find_last_not_of('.') + 1));
    if (!text.substr(name.size()).starts_with(", ")) return;
    text.remove_prefix(name.size() + 2);
  }
}

}  // namespace

std::set<std::string> operators_named(std::string_view message) {
  // The texts that precede a list of names. "luster" matches both "Cluster" and "cluster".
  constexpr auto prefixes = std::to_array<std::string_view>(
      {"waiting on ", " minutes on ", " minutes and ", "these operators: ", "luster operator ",
       "luster operators ", "not yet rolled out: ", "still updating: "});
  std::set<std::string> names;
  for (const std::string_view name_prefix : prefixes) {
    for (std::size_t at = message.find(name_prefix); at != std::string_view::npos;
         at = message.find(name_prefix, at + 1)) {
      parse_name_list(message.substr(at + name_prefix.size()), names);
    }
  }
  // In a message like "some cluster operators are not available", a verb follows the prefix.
  for (const char* verb : {"are", "have", "is", "has"}) names.erase(verb);
  return names;
}

std::set<std::string> operators_named(const std::vector<Condition>& conditions) {
  std::set<std::string> names;
  for (const Condition& condition : conditions) {
    if (condition.type == "Progressing" ||
        (condition.type == "Failing" && condition.status != Truth::no)) {
      names.merge(operators_named(condition.message));
    }
  }
  return names;
}

}  // namespace recount::release
