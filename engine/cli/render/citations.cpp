#include "engine/cli/render/citations.hpp"

#include <utility>

#include <fmt/core.h>

#include <recount/fields.hpp>

#include "engine/cli/render/table.hpp"
#include "engine/cli/render/text.hpp"

namespace recount::cli {

JsonValue json_of(const std::vector<incident::Citation>& evidence) {
  JsonValue all = JsonValue::array();
  for (const auto& [file, line, about] : evidence)
    all.push_back({{"file", file}, {"line", line}, {"about", about}});
  return all;
}

JsonValue json_of(const incident::FieldChange& change) {
  const auto value = [](const std::optional<std::string>& json) {
    return json ? JsonValue::parse(*json) : JsonValue();
  };
  JsonValue json{{"field", change.path}, {"from", value(change.from)}, {"to", value(change.to)}};
  if (change.hidden != incident::HiddenChange::none) json["hidden"] = name_of(change.hidden);
  return json;
}

std::string to_text(const incident::Citation& citation) {
  return fmt::format("{}:{} ({})", citation.file, citation.line, abbreviate(citation.about));
}

std::string to_text(const incident::FieldChange& change) {
  if (change.hidden != incident::HiddenChange::none)
    return fmt::format("{}: its hidden value {}", change.path, name_of(change.hidden));
  return fmt::format("{}: {} -> {}", change.path, abbreviate(change.from.value_or("(none)")),
                     abbreviate(change.to.value_or("(none)")));
}

void print_labelled(const Console& console, std::string_view label, std::string_view text) {
  console.out << "   " << apply_style(console, fmt::format("{:<11}", label), Style::dim)
              << escape_for_terminal(text) << '\n';
}

void print_evidence(const Console& console, const std::vector<incident::Citation>& evidence) {
  for (std::string_view label = "Evidence"; const incident::Citation& citation : evidence)
    print_labelled(console, std::exchange(label, ""), to_text(citation));
}

}  // namespace recount::cli
