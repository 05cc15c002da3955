#pragma once

// Collects the lines of one YAML document. A dump is a single document, and libyaml cannot continue
// after its first error. So each item of a list is parsed on its own, as soon as it ends.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/capture/syntax/splitter.hpp"
#include "engine/capture/syntax/yaml_converter.hpp"

namespace recount::capture {

// The input's current line, without its line end. Consumes nothing. Throws UnreadableFile.
[[nodiscard]] std::string_view peek_yaml_line(Input& input);
// Whether the text holds only whitespace or a comment.
[[nodiscard]] bool is_blank(std::string_view text);

// Returns the cause to report for a text, starting at `line`, that could not be converted. Throws
// UnreadableFile if the text shows that the whole file was saved in a form that cannot be read.
[[nodiscard]] std::string explain_bad_yaml(std::string_view yaml, LineNumber line,
                                           const YamlError& error);

// The input and the sink must outlive the document.
class YamlDocument {
 public:
  YamlDocument(Input& input, DocumentSink& sink)
      : input_(&input), sink_(&sink), converter_(input) {}

  // Each of these adds a line, which is a part of the input's current line.
  void add_to_item(std::string_view line) { add(item_, line); }
  void add_to_rest(std::string_view line) { add(rest_, line); }
  // Adds whole lines to the item or to the rest, which must not be empty. Returns false, and adds
  // nothing, if they would make it too large.
  [[nodiscard]] bool add_lines(std::string_view lines, bool is_item);
  void mark_as_list() { is_list_ = true; }

  [[nodiscard]] bool is_empty() const { return rest_.yaml.empty() && !is_list_; }
  [[nodiscard]] bool is_list() const { return is_list_; }
  [[nodiscard]] bool has_item() const { return !item_.yaml.empty(); }
  [[nodiscard]] std::string_view last_line_of_item() const;
  [[nodiscard]] std::size_t size_of_rest() const { return rest_.yaml.size(); }

  // Passes the current item to the sink, if there is one.
  void end_item();
  // Reports that the list is incomplete, and drops the current item.
  void cut_item(std::string_view cause);
  // Removes the lines from `offset` on from the rest, and returns a new document that starts with
  // them. `line` is the number of the first of these lines.
  [[nodiscard]] YamlDocument split_off(std::size_t offset, LineNumber line);
  // Passes what remains to the sink. If `cut_line` has a value and the rest can be parsed, also
  // reports that the file may be cut at that line.
  void end(std::optional<LineNumber> cut_line = std::nullopt);

 private:
  struct Text {
    std::string yaml;
    LineNumber line = 0;
    std::uint64_t size = 0;  // includes the lines that were too many to keep
  };

  void add(Text& text, std::string_view line);
  [[nodiscard]] bool offer_unconverted(Text& text, bool is_item);
  std::optional<std::string> convert(const Text& text);

  Input* input_;
  DocumentSink* sink_;
  YamlConverter converter_;
  Text rest_;  // the document without its items
  Text item_;
  bool is_list_ = false;
};

}  // namespace recount::capture
