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

std::string explain_bad_yaml(std::string_view yaml, LineNumber line, const YamlError& error) {
  refuse_formatted_record(yaml, line);
  return std::string("bad YAML: ") + error.what();
}

bool YamlDocument::add_lines(std::string_view lines, bool is_item) {
  Text& text = is_item ? item_ : rest_;
  if (text.size + lines.size() > max_document_size) return false;
  text.size += lines.size();
  text.yaml += lines;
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

bool YamlDocument::offer_unconverted(Text& text, bool is_item) {
  return !text.yaml.empty() && text.size <= max_document_size && !may_use_anchors(text.yaml) &&
         sink_->take_yaml(text.yaml, text.line, is_item);
}

std::optional<std::string> YamlDocument::convert(const Text& text) {
  if (text.size > max_document_size) {
    sink_->malformed(text.line, "bad YAML: it is larger than 64 MiB");
    return std::nullopt;
  }
  try {
    return text.yaml.empty() ? "" : converter_.convert(text.yaml);
  } catch (const YamlError& error) {
    sink_->malformed(text.line + error.line_offset(),
                     explain_bad_yaml(text.yaml, text.line, error));
    return std::nullopt;
  }
}

std::string_view YamlDocument::last_line_of_item() const {
  const std::string_view lines = std::string_view(item_.yaml).substr(0, item_.yaml.size() - 1);
  return lines.substr(lines.rfind('\n') + 1);
}

void YamlDocument::end_item() {
  if (!has_item()) return;
  Text item = std::exchange(item_, {});
  if (offer_unconverted(item, true)) return;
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

void YamlDocument::end(std::optional<LineNumber> cut_line) {
  end_item();
  if (!is_list_ && !cut_line && offer_unconverted(rest_, false)) return;
  const std::optional<std::string> json = convert(rest_);
  if (is_list_) {
    sink_->end_of_items(json.value_or(""), rest_.line);
  } else if (json && !json->empty()) {
    sink_->document(*json, rest_.line);
  }
  if (json && cut_line) sink_->may_be_cut(*cut_line);
}

}  // namespace recount::capture
