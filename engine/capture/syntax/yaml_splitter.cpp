// Splits YAML text into records. A dump is a single YAML document, and libyaml cannot continue
// after its first error. So the text is split into items by indentation, and each item is parsed
// separately.
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "engine/capture/syntax/splitter.hpp"
#include "engine/capture/syntax/yaml_converter.hpp"

namespace recount::capture {
namespace {

constexpr std::string_view yaml_whitespace = " \t\r\n";

bool starts_with_word(std::string_view text, std::string_view word) {
  return text.starts_with(word) &&
         (text.size() == word.size() ||
          yaml_whitespace.find(text[word.size()]) != std::string_view::npos);
}

bool is_blank(std::string_view text) {
  const std::size_t first = text.find_first_not_of(yaml_whitespace);
  return first == std::string_view::npos || text[first] == '#';
}

// The key that the line starts with. Returns nothing for kubectl's own "Warning:" and "error:"
// messages, which look like keys.
std::optional<std::string_view> key_of(std::string_view line) {
  const std::size_t end = line.find_first_of(": \t\r\n");
  if (end == std::string_view::npos || !starts_with_word(line.substr(end), ":"))
    return std::nullopt;
  const std::string_view key = line.substr(0, end);
  if (key == "Warning" || key == "error" || key == "Error") return std::nullopt;
  return key;
}

class YamlSplitter {
 public:
  YamlSplitter(Input& input, DocumentSink& sink) : input_(&input), sink_(&sink) {}

  void run() {
    for (; input_->ensure(1); input_->skip_line()) read_line(input_->peek_line(max_document_size));
    end_document();
  }

 private:
  struct Text {
    std::string yaml;
    LineNumber line = 0;
  };
  struct Document {
    Text rest;  // the document without its items
    Text item;
    std::set<std::string, std::less<>> keys;
    bool has_items = false;
    bool in_items = false;
    bool is_flow = false;  // written in braces, so it is parsed as one piece
    std::size_t dash_column = std::string_view::npos;
    YamlConverter converter;
  };

  void read_line(std::string_view line) {
    if (starts_with_word(line, "---") || starts_with_word(line, "...")) {
      end_document();
      line.remove_prefix(3);
      if (!is_blank(line)) append(document_.rest, line);
      return;
    }
    if (is_blank(line) || line.starts_with('%')) {
      Text& text = document_.in_items ? document_.item : document_.rest;
      if (!text.yaml.empty()) append(text, line);
      return;
    }
    if (document_.rest.yaml.empty() && !document_.has_items && line.starts_with('{'))
      document_.is_flow = true;
    if (document_.is_flow) {
      append(document_.rest, line);
      if (line.starts_with('}')) end_document();
      return;
    }
    const std::size_t column = line.find_first_not_of(' ');
    const bool dash = starts_with_word(line.substr(column), "-");
    if (column == 0 && !dash) return read_key_line(line);
    if (dash && document_.rest.yaml.empty()) document_.has_items = document_.in_items = true;
    if (dash && document_.in_items && column <= document_.dash_column) {
      end_item();
      document_.dash_column = column;
      append(document_.item, line);
      document_.item.yaml[column] = ' ';
    } else {
      append(document_.in_items ? document_.item : document_.rest, line);
    }
  }

  void read_key_line(std::string_view line) {
    const std::optional<std::string_view> key = key_of(line);
    if (!key) {
      sink_->malformed(input_->line(), "the line is neither JSON nor part of a YAML object");
      return;
    }
    // A repeated top-level key means that two dumps were concatenated without a "---" between them.
    if (document_.keys.contains(*key)) end_document();
    document_.keys.emplace(*key);
    end_item();
    document_.in_items = key == "items" && is_blank(line.substr(key->size() + 1));
    document_.has_items = document_.has_items || document_.in_items;
    append(document_.rest, line);
  }

  void append(Text& text, std::string_view line) {
    if (text.yaml.empty()) text.line = input_->line();
    if (text.yaml.size() <= max_document_size) text.yaml += line;
  }

  std::optional<std::string> convert(const Text& text) {
    try {
      if (text.yaml.size() > max_document_size) throw YamlError(0, "it is larger than 64 MiB");
      return document_.converter.convert(text.yaml);
    } catch (const YamlError& error) {
      sink_->malformed(text.line + error.line_offset(), std::string("bad YAML: ") + error.what());
      return std::nullopt;
    }
  }

  void end_item() {
    const Text item = std::exchange(document_.item, {});
    if (item.yaml.empty()) return;
    if (const auto json = convert(item)) sink_->item(*json, item.line);
  }

  void end_document() {
    // kubectl writes a list's "kind" after its items, so a list without it was probably truncated.
    // Skip the last item: YAML that is cut at the end of a line still parses, and would give an
    // object with no status.
    if (document_.keys.contains("items") && !document_.keys.contains("kind") &&
        !document_.item.yaml.empty()) {
      sink_->malformed(
          std::exchange(document_.item, {}).line,
          "the list has no closing \"kind\", so it was probably cut short in this item");
    }
    end_item();
    const std::string json = convert(document_.rest).value_or("");
    if (document_.has_items) {
      sink_->end_of_items(json, document_.rest.line);
    } else if (!json.empty()) {
      sink_->document(json, document_.rest.line);
    }
    document_ = {};
  }

  Input* input_;
  DocumentSink* sink_;
  Document document_;
};

}  // namespace

void split_yaml(Input& input, DocumentSink& sink) { YamlSplitter(input, sink).run(); }

}  // namespace recount::capture
