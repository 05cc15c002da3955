#pragma once

// Splits a JSON or YAML file into documents, and a list into its items. Only one of them is in
// memory at a time, and a malformed one does not affect the others.

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "engine/capture/io/input.hpp"

namespace recount::capture {

inline constexpr std::size_t max_document_size = 64U << 20U;
// How much of a line is read to decide what the line is.
inline constexpr std::size_t max_line_size = 4U << 20U;

// Receives the documents and items that a splitter finds. They arrive as JSON, even from a YAML
// file. The text is valid only during the call.
class DocumentSink {
 public:
  virtual ~DocumentSink() = default;

  // Offers a whole line that may be one document. The sink accepts the line only if it is valid
  // JSON, and returns whether it did.
  virtual bool try_document(std::string_view json, LineNumber line) = 0;
  virtual void document(std::string_view json, LineNumber line) = 0;
  // One element of a document's `items`, or of an array that is the whole document. The entries of
  // a log export also come one by one, if the export is in YAML, is damaged or is too large.
  virtual void item(std::string_view json, LineNumber line) = 0;
  // Called once after the last item. `json` is the rest of the document without its items. It is
  // empty if the document was an array, or if the rest does not parse. If the list was cut or lost
  // an item, `malformed` or `may_be_cut` has been called before this.
  virtual void end_of_items(std::string_view json, LineNumber line) = 0;
  // Reports a document or an item that had to be skipped.
  virtual void malformed(LineNumber line, std::string_view cause) = 0;
  // Reports that the file ends in the middle of a line of YAML, which was read all the same.
  virtual void may_be_cut(LineNumber line) = 0;
  // Calls `read_line` until it returns false. That function passes the next line to `try_document`,
  // and uses the sink in no other way. The calls may be made on other threads, one at a time.
  virtual void read_lines(const std::function<bool()>& read_line) {
    while (read_line()) {
    }
  }
  // Offers a YAML item or document that needs no other part of its file to be converted. A sink
  // that returns true has taken the text, and converts it itself. It must ignore an empty document.
  virtual bool take_yaml(std::string& /*yaml*/, LineNumber /*line*/, bool /*is_item*/) {
    return false;
  }
  // Whether a line between documents starts text that the caller of `split_documents` reads itself.
  [[nodiscard]] virtual bool is_other_text(std::string_view /*line*/) const { return false; }
};

// Reads the input to its end, or to a line that the sink calls other text. The input may hold JSON
// values, YAML documents and kyaml documents, in any order. Throws UnreadableFile.
void split_documents(Input& input, DocumentSink& sink);

}  // namespace recount::capture
