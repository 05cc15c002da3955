// Splits ordinary YAML into documents, and a list into its items, by indentation.
#include <set>
#include <string>
#include <utility>

#include "engine/capture/syntax/saved_form.hpp"
#include "engine/capture/syntax/syntaxes.hpp"
#include "engine/capture/syntax/yaml_document.hpp"

namespace recount::capture {
namespace {

class BlockYamlSplitter {
 public:
  BlockYamlSplitter(Input& input, DocumentSink& sink)
      : input_(&input), sink_(&sink), document_(input, sink) {}

  void run() {
    while (input_->ensure(1)) {
      if (skip_byte_order_mark(*input_)) continue;
      if (is_at_other_syntax()) break;
      const LineNumber number = input_->line();
      const std::string_view line = peek_yaml_line(*input_);
      if (is_other_text(line)) break;
      if (starts_with_word(line, "---") && line.substr(3).starts_with(" {")) {
        input_->consume(4);
        break;
      }
      read_line(line);
      input_->skip_line();
      lacks_newline_ = input_->line() == number;
      read_nested_lines();
    }
    end_document();
  }

 private:
  // What is known of the current document.
  struct Layout {
    std::set<std::string, std::less<>> keys;
    std::size_t margin = 0;  // the indentation of the top-level keys
    bool in_items = false;
    std::size_t dash_column = std::string_view::npos;
    // Set if the latest keys sort before "apiVersion", but follow it. This is where they start.
    std::optional<std::pair<std::size_t, LineNumber>> early_keys;
  };

  // The fast path, for nearly all lines of a dump. A line that is indented further than the start
  // of its item or document can only continue it, so a run of such lines is added at once.
  void read_nested_lines() {
    constexpr std::size_t max_run_size = 8U << 10U;
    const std::size_t parent_column = layout_.in_items ? layout_.dash_column : 0;
    const bool is_open = layout_.in_items ? document_.has_item() : document_.size_of_rest() > 0;
    if (!is_open || layout_.margin > 0 || parent_column >= max_run_size) return;
    std::string_view text = input_->window().substr(0, max_run_size);
    text = text.substr(0, text.find('\r'));
    std::size_t size = 0;
    for (;;) {
      const std::size_t end = text.find('\n', size);
      if (end == std::string_view::npos ||
          text.substr(size, parent_column + 1).find_first_not_of(' ') != std::string_view::npos)
        break;
      size = end + 1;
    }
    if (document_.add_lines(text.substr(0, size), layout_.in_items)) input_->consume(size);
  }

  bool is_at_other_syntax() {
    const char first = input_->window().front();
    if (first == '\0') return true;
    return (first == '{' || first == '[' || document_.is_empty()) &&
           syntax_at(*input_) != Syntax::block_yaml;
  }

  [[nodiscard]] bool is_other_text(std::string_view line) const {
    const bool may_follow_document = line.find_first_not_of(' ') <= layout_.margin && !key_of(line);
    return (document_.is_empty() || may_follow_document) &&
           sink_->is_other_text(input_->peek_line(max_line_size));
  }

  void read_line(std::string_view line) {
    if (starts_with_word(line, "---") || starts_with_word(line, "...")) {
      end_document();
      if (!is_blank(line.substr(3))) document_.add_to_rest(line.substr(3));
      return;
    }
    std::size_t column = std::min(line.find_first_not_of(' '), line.size());
    if (is_blank(line) || line.starts_with('%')) {
      if (layout_.in_items ? document_.has_item() : !document_.is_empty())
        add(line.substr(std::min(column, layout_.margin)));
      return;
    }
    if (column < layout_.margin) end_document();
    const std::string_view text = line.substr(column);
    if (document_.is_empty() && (text.starts_with("apiVersion: ") || text.starts_with("kind: ")))
      layout_.margin = column;
    line.remove_prefix(layout_.margin);
    column -= layout_.margin;
    const bool dash = starts_with_word(text, "-");
    // A line that is indented with a tab belongs to the current record, which then fails to parse.
    const bool is_tabbed = text.starts_with('\t') && !document_.is_empty();
    if (column == 0 && !dash && !is_tabbed) return read_key_line(line);
    if (dash && document_.is_empty()) start_items();
    if (!dash || !layout_.in_items || column > layout_.dash_column) return add(line);
    document_.end_item();
    layout_.dash_column = column;
    document_.add_to_item(std::string(line).replace(column, 1, " "));
  }

  void add(std::string_view line) {
    layout_.in_items ? document_.add_to_item(line) : document_.add_to_rest(line);
  }

  void start_items() {
    document_.mark_as_list();
    layout_.in_items = true;
  }

  void read_key_line(std::string_view line) {
    const std::optional<std::string_view> key = key_of(line);
    if (!key) {
      refuse_disguised_line(line, input_->line());
      sink_->malformed(input_->line(), "the line is neither JSON nor part of a YAML object");
      return;
    }
    const bool follows_bare_items = document_.is_list() && layout_.keys.empty();
    if (follows_bare_items && line == "kind: List") {
      sink_->malformed(input_->line(), "the start of this list is missing");
    } else if (follows_bare_items || layout_.keys.contains(*key) || is_kind_of_next_object(line)) {
      start_appended_document(*key);
    }
    if (*key >= "apiVersion" || !layout_.keys.contains("metadata")) {
      layout_.early_keys.reset();
    } else if (!layout_.early_keys) {
      layout_.early_keys = {document_.size_of_rest(), input_->line()};
    }
    layout_.keys.emplace(*key);
    document_.end_item();
    layout_.in_items = false;
    // `aws logs --output yaml` writes its entries under one of these keys.
    const bool is_export = (key == "events" || key == "results") &&
                           !layout_.keys.contains("apiVersion") && !layout_.keys.contains("kind");
    if ((key == "items" || is_export) && is_blank(line.substr(key->size() + 1))) start_items();
    document_.add_to_rest(line);
  }

  // A list that was cut in the middle of a line takes in the apiVersion of an appended object, so
  // that object's kind looks like the closing kind of the list.
  [[nodiscard]] bool is_kind_of_next_object(std::string_view line) const {
    return layout_.in_items && line.starts_with("kind:") &&
           line.find("List") == std::string_view::npos &&
           document_.last_line_of_item().find("apiVersion: ") != std::string_view::npos;
  }

  // Starts the next of several dumps that were joined without a "---". kubectl sorts the keys, so
  // such a key as "allowVolumeExpansion" belongs to the "apiVersion" that follows it.
  void start_appended_document(std::string_view key) {
    const std::size_t margin = layout_.margin;
    const auto [offset, line] = (key == "apiVersion" ? layout_.early_keys : std::nullopt)
                                    .value_or(std::pair(document_.size_of_rest(), input_->line()));
    YamlDocument next = document_.split_off(offset, line);
    end_document();
    document_ = std::move(next);
    layout_.margin = margin;
  }

  void end_document() {
    const LineNumber last_line = input_->line();
    // kubectl writes a list's "kind" after its items, so a list without it was probably truncated.
    // Skip the last item: YAML that is cut at the end of a line still parses, and would give an
    // object with no status.
    const bool is_cut =
        document_.is_list() && layout_.keys.contains("items") && !layout_.keys.contains("kind");
    bool may_be_cut = lacks_newline_ && !is_cut && !document_.is_empty();
    if (is_cut) {
      document_.cut_item(
          "the list has no closing \"kind\", so it was probably cut short in this item");
    } else if (layout_.in_items && !input_->read_error().empty() && input_->window().empty()) {
      document_.cut_item("the list is cut short in this item");
    } else if (layout_.in_items && std::exchange(may_be_cut, false)) {
      sink_->may_be_cut(last_line);
    }
    document_.end(may_be_cut ? std::optional(last_line) : std::nullopt);
    document_ = YamlDocument(*input_, *sink_);
    layout_ = {};
  }

  Input* input_;
  DocumentSink* sink_;
  YamlDocument document_;
  Layout layout_;
  bool lacks_newline_ = false;
};

}  // namespace

void split_block_yaml(Input& input, DocumentSink& sink) { BlockYamlSplitter(input, sink).run(); }

}  // namespace recount::capture
