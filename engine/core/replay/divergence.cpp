#include "engine/core/replay/divergence.hpp"

#include <algorithm>

namespace recount::core {

std::string describe_data(const std::vector<Field>& fields, const std::vector<Field>& other) {
  constexpr std::size_t max_size = 200;
  std::vector<Field> shown = fields;
  std::erase_if(shown, [&](const Field& field) {
    return std::ranges::any_of(other, [&](const Field& same) {
      return same.name == field.name && same.text == field.text;
    });
  });
  const std::string text = join(shown);
  return fmt::format("{:?}{}", text.substr(0, max_size), text.size() > max_size ? "..." : "");
}

}  // namespace recount::core
