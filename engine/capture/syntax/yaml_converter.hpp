#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

#include "engine/capture/io/input.hpp"

namespace recount::capture {

class YamlError : public std::runtime_error {
 public:
  YamlError(LineNumber line_offset, const std::string& cause)
      : runtime_error(cause), line_offset_(line_offset) {}

  // From the start of the text that was converted, whose first line is 0.
  [[nodiscard]] LineNumber line_offset() const { return line_offset_; }

 private:
  LineNumber line_offset_;
};

// Turns the parts of one YAML document into JSON. A part may use the anchors of earlier ones.
class YamlConverter {
 public:
  // Empty if there is no node. Throws YamlError.
  [[nodiscard]] std::string convert(std::string_view yaml);

 private:
  class Parser;

  void write_node(Parser& parser, std::string& json, int depth);
  void write_mapping(Parser& parser, std::string& json, int depth);
  void write_sequence(Parser& parser, std::string& json, int depth);

  std::map<std::string, std::string> anchors_;
  std::size_t expanded_bytes_ = 0;  // the bytes that anchors and aliases have added
};

}  // namespace recount::capture
