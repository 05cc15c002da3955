#pragma once

// Passes the documents of a file from a splitter to their reader, through the import's Pipeline.
// Converting YAML, parsing JSON and hiding values need nothing but the document, so they run on
// several threads. The reader gets the documents one at a time, in the order of the file.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/capture/io/pipeline.hpp"
#include "engine/capture/order/prepared_object.hpp"
#include "engine/capture/syntax/json_document.hpp"

namespace recount::capture {

// One call of a DocumentSink.
struct QueuedDocument {
  enum class Type : std::uint8_t { document, item, end_of_items, malformed, may_be_cut };

  Type type{};
  LineNumber line = 0;
  std::string text;  // JSON, or the cause if the type is `malformed`
  JsonDocument json;
  // The object in the document that the reader will probably add to the spool.
  std::optional<PreparedObject> object;
};

class DocumentReader {
 public:
  virtual ~DocumentReader() = default;

  // It may be called on any thread.
  virtual void read_document(QueuedDocument& document) = 0;
  // See DocumentSink. It runs beside `read_document`, so it must use nothing that changes there.
  [[nodiscard]] virtual bool is_other_text(std::string_view line) const = 0;
  // Until this is true, the input is not read ahead of the reader. An error may still make the
  // import skip the file and go on, and what follows must not depend on how far the file was read.
  [[nodiscard]] virtual bool is_capture() const = 0;
};

// Calls `split_documents`, and returns when the reader has had all the documents.
void read_documents(Input& input, DocumentReader& reader, Pipeline& pipeline, Hiding hiding);

}  // namespace recount::capture
