#pragma once

// Converts YAML to JSON with libyaml, so that the rest of an import handles only JSON.

#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

#include "engine/capture/io/input.hpp"

namespace recount::capture {

// Thrown for YAML that is malformed or beyond a limit.
class YamlError : public std::runtime_error {
 public:
  YamlError(LineNumber line_offset, const std::string& cause)
      : runtime_error(cause), line_offset_(line_offset) {}

  // The line of the error within the converted text, counted from 0.
  [[nodiscard]] LineNumber line_offset() const { return line_offset_; }

 private:
  LineNumber line_offset_;
};

// Returns false only if the text has neither an anchor nor an alias.
[[nodiscard]] bool may_use_anchors(std::string_view yaml);

// Converts the parts of one YAML document to JSON, one part at a time. The converter remembers
// anchors, so that a part can refer to an anchor in an earlier part.
class YamlConverter {
 public:
  // This converter is only for text that cannot use anchors.
  YamlConverter() = default;
  // `input` is the file that the document is in, which counts what aliases add. It must outlive the
  // converter.
  explicit YamlConverter(Input& input) : input_(&input) {}

  // Returns an empty string if the text holds no YAML node. Throws YamlError.
  [[nodiscard]] std::string convert(std::string_view yaml);

 private:
  class Parser;

  void write_node(Parser& parser, std::string& json, int depth);
  void write_mapping(Parser& parser, std::string& json, int depth);
  void write_sequence(Parser& parser, std::string& json, int depth);
  void count_aliased(const Parser& parser, std::size_t size);

  Input* input_ = nullptr;
  std::map<std::string, std::string> anchors_;
};

}  // namespace recount::capture
