#include "engine/kinds/release/machine/operator_names.hpp"

#include <algorithm>
#include <array>

namespace recount::release {
namespace {

bool is_name_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') || letter == '-' ||
         letter == '.';
}

// From "a, b, c and so on".
void take_names(std::string_view text, std::set<std::string>& names) {
  while (true) {
    const std::string_view name(text.begin(), std::ranges::find_if_not(text, is_name_letter));
    if (name.empty()) return;
    names.emplace(name.substr(0, name.find_last_not_of('.') + 1));
    if (!text.substr(name.size()).starts_with(", ")) return;
    text.remove_prefix(name.size() + 2);
  }
}

}  // namespace

std::set<std::string> operators_named(std::string_view message) {
  constexpr auto leads = std::to_array<std::string_view>(
      {"waiting on ", " minutes on ", " minutes and ", "these operators: ", "luster operator ",
       "luster operators ", "not yet rolled out: ", "still updating: "});
  std::set<std::string> names;
  for (const std::string_view lead : leads) {
    for (std::size_t at = message.find(lead); at != std::string_view::npos;
         at = message.find(lead, at + 1)) {
      take_names(message.substr(at + lead.size()), names);
    }
  }
  // As in "some cluster operators are not available".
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
