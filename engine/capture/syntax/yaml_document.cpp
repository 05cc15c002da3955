#include "engine/capture/syntax/yaml_document.hpp"

#include <utility>

#include "engine/capture/syntax/saved_form.hpp"

namespace recount::capture {

std::string_view peek_yaml_line(Input& input) {
  std::string_view line = input.peek_line(max_document_size + 1);
  // A terminal session that was saved by script(1) can have several CRs at either end of a line.
  while (line.ends_with('\n') || line.ends_with('\r')) line.remove_suffix(1);
  while (line.starts_with('\r')) line.remove_prefix(1);
  refuse_cr_line_ends(line, input.line());
  return line;
}

bool is_blank(std::string_view text) {
  for (const char character : text) {
    if (character != ' ' && character != '\t') return character == '#';
  }
  return true;
}

void YamlDocument::add(Text& text, std::string_view line) {
  if (text.yaml.empty()) text.line = input_->line();
  text.size += line.size() + 1;
  if (text.size > max_document_size) {
    input_->limit_skipping(text.size);
    line = "";
    if (!text.yaml.empty()) return;
  }
  text.yaml += line;
  text.yaml += '\n';
}

std::optional<std::string> YamlDocument::convert(const Text& text) {
  if (text.size > max_document_size) {
    sink_->malformed(text.line, "bad YAML: it is larger than 64 MiB");
    return std::nullopt;
  }
  try {
    return text.yaml.empty() ? "" : converter_.convert(text.yaml);
  } catch (const YamlError& error) {
    refuse_formatted_record(text.yaml, text.line);
    sink_->malformed(text.line + error.line_offset(), std::string("bad YAML: ") + error.what());
    return std::nullopt;
  }
}

std::string_view YamlDocument::last_line_of_item() const {
  const std::string_view lines = std::string_view(item_.yaml).substr(0, item_.yaml.size() - 1);
  return lines.substr(lines.rfind('\n') + 1);
}

void YamlDocument::end_item() {
  if (!has_item()) return;
  const Text item = std::exchange(item_, {});
  if (const auto json = convert(item)) sink_->item(*json, item.line);
}

void YamlDocument::cut_item(std::string_view cause) {
  const Text item = std::exchange(item_, {});
  sink_->malformed(item.yaml.empty() ? rest_.line : item.line, cause);
}

YamlDocument YamlDocument::split_off(std::size_t offset, LineNumber line) {
  YamlDocument next(*input_, *sink_);
  next.rest_ = {
      .yaml = rest_.yaml.substr(offset), .line = line, .size = rest_.yaml.size() - offset};
  rest_.yaml.resize(offset);
  return next;
}

bool YamlDocument::end() {
  end_item();
  const std::optional<std::string> json = convert(rest_);
  if (is_list_) {
    sink_->end_of_items(json.value_or(""), rest_.line);
  } else if (json && !json->empty()) {
    sink_->document(*json, rest_.line);
  }
  return json.has_value();
}

}  // namespace recount::capture
