// Splits one document of flow YAML into its items. kubectl writes a list in kyaml like this:
//
//   {
//     apiVersion: "v1",
//     items: [{
//       ...
//     }, {
//       ...
//     }],
//     kind: "List",
//   }
//
// An item ends at the brace that is indented like the line that opened it, so a damaged item does
// not affect the next one. A document in any other layout is parsed as one piece.
#include <algorithm>

#include "engine/capture/syntax/syntaxes.hpp"
#include "engine/capture/syntax/yaml_document.hpp"

namespace recount::capture {
namespace {

std::string_view without_leading(std::string_view characters, std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

class FlowYamlSplitter {
 public:
  FlowYamlSplitter(Input& input, DocumentSink& sink) : input_(&input), document_(input, sink) {}

  void run() {
    const std::string_view first = peek_yaml_line(*input_);
    document_.add_to_rest(first);
    bool is_closed = std::ranges::count(first, '{') == std::ranges::count(first, '}');
    for (input_->skip_line(); !is_closed && input_->ensure(1); input_->skip_line()) {
      if (input_->window().front() == '{') break;
      const std::string_view line = peek_yaml_line(*input_);
      if (starts_with_word(line, "---") || starts_with_word(line, "...")) break;
      const std::string_view text = without_leading(" \t", line);
      const std::size_t column = line.size() - text.size();
      if (column == 0 && key_column_ > 0U && starts_yaml(line) && !is_blank(line)) break;
      read_line(line, text, column);
      is_closed = text.starts_with('}') && (column == 0 || column < key_column_) && !in_items_;
    }
    if (in_items_) {
      document_.cut_item("the list is cut short");
      document_.add_to_rest("]}");
    }
    document_.end();
  }

 private:
  // `text` is the line without its indentation.
  void read_line(std::string_view line, std::string_view text, std::size_t column) {
    if (!key_column_ && !is_blank(text)) key_column_ = column;
    if (document_.has_item()) {
      if (column > item_column_ || !text.starts_with('}')) return document_.add_to_item(line);
      document_.add_to_item("}");
      document_.end_item();
      return read_between_items(text.substr(1), column);
    }
    if (in_items_) return read_between_items(text, column);
    constexpr std::string_view opening = "items: [";
    if (column == key_column_ && column > 0 && text.starts_with(opening)) {
      document_.add_to_rest(opening);
      text.remove_prefix(opening.size());
      awaits_first_item_ = true;
      line = text;
      if (is_blank(text)) return;
    }
    if (awaits_first_item_ && !is_blank(text)) {
      awaits_first_item_ = false;
      in_items_ = text.starts_with('{') && is_blank(text.substr(1));
    }
    if (!in_items_) return document_.add_to_rest(line);
    document_.mark_as_list();
    read_between_items(text, column);
  }

  void read_between_items(std::string_view text, std::size_t column) {
    text = without_leading(" \t,", text);
    if (text.starts_with(']')) {
      in_items_ = false;
      document_.add_to_rest(text);
    } else if (!is_blank(text)) {
      item_column_ = column;
      const std::string_view trimmed = text.substr(0, text.find_last_not_of(" ,") + 1);
      const bool is_whole_item = trimmed.ends_with('}');
      document_.add_to_item(is_whole_item ? trimmed : text);
      if (is_whole_item) document_.end_item();
    }
  }

  Input* input_;
  YamlDocument document_;
  std::optional<std::size_t> key_column_;  // the indentation of the document's own keys
  std::size_t item_column_ = 0;            // the indentation of the line that opened the item
  bool awaits_first_item_ = false;
  bool in_items_ = false;
};

}  // namespace

void split_flow_yaml(Input& input, DocumentSink& sink) { FlowYamlSplitter(input, sink).run(); }

}  // namespace recount::capture
