#include "engine/capture/kube/quantity.hpp"

#include <charconv>
#include <cmath>

namespace recount::capture {

std::optional<double> parse_quantity(std::string_view text) {
  if (text.size() > 1 && text.starts_with('"')) text = text.substr(1, text.size() - 2);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc()) return std::nullopt;
  const std::string_view suffix(end, text.end());
  if (suffix.empty()) return number;
  if (suffix == "m") return number / 1000;
  const bool is_binary = suffix.size() == 2 && suffix.ends_with('i');
  const std::size_t power = std::string_view(is_binary ? "KMGTPE" : "kMGTPE").find(suffix.front());
  if (power == std::string_view::npos || (!is_binary && suffix.size() != 1)) return std::nullopt;
  return number * std::pow(is_binary ? 1024.0 : 1000.0, static_cast<double>(power + 1));
}

}  // namespace recount::capture
