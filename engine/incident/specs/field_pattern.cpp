#include "engine/incident/specs/field_pattern.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "engine/capture/kube/field_path.hpp"
#include "engine/capture/redaction/credentials.hpp"

namespace recount::incident {
namespace {

using capture::Json;

constexpr std::string_view wildcard = "*";

// Removes the first step from `rest`, and returns it.
std::string take_step(std::string_view& rest) {
  std::string_view step;
  if (rest.starts_with('[')) {
    const std::size_t end = rest.find(']');
    if (end == std::string_view::npos) throw PatternError("a [ is not closed");
    step = rest.substr(1, end - 1);
    rest.remove_prefix(end + 1);
    if (step.empty()) throw PatternError("[] is empty; write [*] for every item");
    if (step.find_first_of("?@=\"'[") != std::string_view::npos)
      throw PatternError("brackets hold a key, a name, a type, an index or *, without quotes");
  } else {
    step = rest.substr(0, rest.find_first_of(".["));
    rest.remove_prefix(step.size());
    if (step.empty()) throw PatternError("a key is empty");
    if (step.find_first_of("/\\") != std::string_view::npos)
      throw PatternError("put a key that has a dot or a slash in brackets, as in labels[a.io/b]");
    if (const std::size_t bad = step.find_first_of(" \t\n]{}()*$|=<>!,\"'");
        bad != std::string_view::npos)
      throw PatternError(fmt::format("a key cannot have \"{}\" in it", step[bad]));
  }
  if (rest == ".") throw PatternError("it ends with a dot");
  if (rest.starts_with('.')) {
    rest.remove_prefix(1);
  } else if (!rest.empty() && !rest.starts_with('[')) {
    throw PatternError("a dot is missing after ]");
  }
  return std::string(step);
}

void prepend_step(std::vector<FoundField>& found, std::size_t first, const std::string& step) {
  for (; first < found.size(); ++first) found[first].path.insert(0, step);
}

std::string values_as_text(const std::vector<FoundField>& fields) {
  std::vector<std::string> values;
  for (const FoundField& field : fields) {
    for (const Json value :
         field.value.is_array() ? field.value.items() : std::vector{field.value}) {
      if (std::string text = value.scalar(); !text.empty()) values.push_back(std::move(text));
    }
  }
  return fmt::format("{}", fmt::join(values, ", "));
}

}  // namespace

FieldPattern::FieldPattern(std::string_view text)
    : text_(text), starts_at_object_(text.starts_with("$.")) {
  std::string_view rest = text.substr(starts_at_object_ ? 1 : 0);
  // kubectl's JSONPath starts with a dot.
  if (rest.starts_with('.')) rest.remove_prefix(1);
  try {
    steps_.push_back(take_step(rest));
    while (!rest.empty()) steps_.push_back(take_step(rest));
  } catch (const PatternError& error) {
    throw PatternError(fmt::format("\"{}\" is not a field path: {}", text, error.what()));
  }
}

bool FieldPattern::has_wildcard() const { return std::ranges::count(steps_, wildcard) > 0; }

// Most patterns find nothing, so a path is built only on the way back from a field that was found.
// NOLINTBEGIN(misc-no-recursion): the parser caps the depth
void FieldPattern::collect(Json value, std::size_t step, std::vector<FoundField>& found) const {
  if (!value) return;
  if (step == steps_.size()) return found.push_back({value, ""});
  const std::string& wanted = steps_[step];
  value.each_member([&](std::string_view key, Json member) {
    if (wanted != wildcard && wanted != key) return;
    const std::size_t first = found.size();
    collect(member, step + 1, found);
    if (found.size() > first) prepend_step(found, first, capture::append_key(" ", key).substr(1));
  });
  const std::vector<Json> items = value.items();
  std::optional<std::string_view> key;
  for (std::size_t index = 0; index < items.size(); ++index) {
    const Json item = items[index];
    if (wanted != wildcard && wanted != item["name"].text() && wanted != item["type"].text() &&
        wanted != std::to_string(index))
      continue;
    const std::size_t first = found.size();
    collect(item, step + 1, found);
    if (found.size() == first) continue;
    if (!key) key = capture::identifying_key(items);
    prepend_step(found, first,
                 '[' + (key->empty() ? std::to_string(index) : item[*key].scalar()) + ']');
  }
}
// NOLINTEND(misc-no-recursion)

std::vector<FoundField> FieldPattern::find_all(const FieldScope& scope) const {
  const FoundField& start = starts_at_object_ ? scope.object : scope.item;
  std::vector<FoundField> found;
  collect(start.value, 0, found);
  for (FoundField& field : found) {
    field.path.insert(0, start.path);
    if (field.path.starts_with('.')) field.path.erase(0, 1);
  }
  return found;
}

FoundField FieldPattern::find(const FieldScope& scope) const {
  std::vector<FoundField> found = find_all(scope);
  return found.empty() ? FoundField() : std::move(found.front());
}

FieldText::FieldText(std::string_view text) {
  while (!text.empty()) {
    const std::size_t open = std::min(text.find('{'), text.size());
    if (open > 0) parts_.push_back({.text = std::string(text.substr(0, open))});
    text.remove_prefix(open);
    if (text.empty()) break;
    const std::size_t close = text.find('}');
    if (close == std::string_view::npos) throw PatternError("a { is not closed");
    const std::string_view inside = text.substr(1, close - 1);
    const std::size_t bar = inside.find('|');
    parts_.push_back(
        {.field = FieldPattern(inside.substr(0, bar)),
         .text = std::string(bar == std::string_view::npos ? "" : inside.substr(bar + 1))});
    text.remove_prefix(close + 1);
  }
}

std::optional<std::string> FieldText::literal() const {
  if (parts_.size() != 1 || parts_.front().field) return std::nullopt;
  return parts_.front().text;
}

std::string FieldText::fill(const FieldScope& scope) const {
  std::string filled;
  for (const Part& part : parts_) {
    const std::string value = part.field ? values_as_text(part.field->find_all(scope)) : "";
    filled += value.empty() ? part.text : value;
  }
  // An absent field at either end leaves a space there.
  filled.erase(filled.find_last_not_of(" \n") + 1);
  return filled.erase(0, filled.find_first_not_of(' '));
}

bool is_hidden_text(std::string_view text) {
  return text.find(capture::hidden_marker) != std::string_view::npos;
}

}  // namespace recount::incident
