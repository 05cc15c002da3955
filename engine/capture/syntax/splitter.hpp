#pragma once

// Cuts a file into records, so that no more than one is ever in memory and a bad one costs no
// other.

#include <cstddef>
#include <string_view>

#include "engine/capture/io/input.hpp"

namespace recount::capture {

inline constexpr std::size_t max_record_size = 64U << 20U;

// Takes the pieces, each as JSON.
class DocumentSink {
 public:
  virtual ~DocumentSink() = default;

  // Takes a whole line only if it is JSON, and says whether it was.
  virtual bool try_document(std::string_view json, LineNumber line) = 0;
  virtual void document(std::string_view json, LineNumber line) = 0;
  // An element of a document's `items`, or of an array that is the whole document.
  virtual void item(std::string_view json, LineNumber line) = 0;
  // Follows the items, with the rest of their document, which is empty for an array.
  virtual void end_of_items(std::string_view json, LineNumber line) = 0;
  virtual void malformed(LineNumber line, std::string_view cause) = 0;
};

// Whether the text ahead is JSON rather than YAML. It consumes nothing.
[[nodiscard]] bool looks_like_json(Input& input);
// One value, one a line, or several back to back.
void split_json(Input& input, DocumentSink& sink);
void split_yaml(Input& input, DocumentSink& sink);

}  // namespace recount::capture
