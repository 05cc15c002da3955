#include "engine/capture/formats/document_queue.hpp"

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "engine/capture/formats/audit_reader.hpp"
#include "engine/capture/formats/watch_reader.hpp"
#include "engine/capture/kube/api_call.hpp"
#include "engine/capture/syntax/splitter.hpp"
#include "engine/capture/syntax/yaml_converter.hpp"
#include "engine/capture/syntax/yaml_document.hpp"

namespace recount::capture {
namespace {

// A wrong guess changes no result. The spool then prepares the right object itself.
std::optional<PreparedObject> prepare_likely_object(Json document, Hiding hiding) {
  const bool is_audit = is_audit_record(document);
  Json object = document;
  if (is_audit) {
    object = response_of_write(document);
  } else if (WatchReader::is_event(document)) {
    object = document["object"];
  }
  if (!object["kind"].is_text() || !object["metadata"]["name"]) return std::nullopt;
  return PreparedObject(object, object["kind"].text(), hiding, !is_audit);
}

class DocumentBatch final : public Pipeline::Job {
 public:
  enum class Content : std::uint8_t { yaml, json, parsed };

  DocumentBatch(DocumentReader& reader, Hiding hiding) : reader_(&reader), hiding_(hiding) {}

  void add(QueuedDocument document, Content content) {
    bytes_ += sizeof(Entry) + document.text.size();
    entries_.push_back({.document = std::move(document), .content = content});
  }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  void prepare() override {
    for (Entry& entry : entries_) {
      QueuedDocument& document = entry.document;
      if (entry.content == Content::yaml) convert(entry);
      if (entry.content == Content::json) document.json = JsonDocument(document.text);
      document.object = prepare_likely_object(document.json.root(), hiding_);
    }
  }

  void apply() override {
    for (Entry& entry : entries_) {
      QueuedDocument document = std::move(entry.document);
      if (entry.error) {
        document.text = explain_bad_yaml(document.text, document.line, *entry.error);
        document.line += entry.error->line_offset();
        document.type = QueuedDocument::Type::malformed;
      }
      if (!entry.is_empty) reader_->read_document(document);
    }
  }

 private:
  struct Entry {
    QueuedDocument document;
    Content content{};
    std::optional<YamlError> error;
    bool is_empty = false;  // a YAML document that has no node
  };

  static void convert(Entry& entry) try {
    QueuedDocument& document = entry.document;
    document.text = YamlConverter().convert(document.text);
    entry.content = Content::json;
    entry.is_empty = document.text.empty() && document.type == QueuedDocument::Type::document;
  } catch (const YamlError& error) {
    entry.error = error;
  }

  DocumentReader* reader_;
  Hiding hiding_;
  std::vector<Entry> entries_;
  std::size_t bytes_ = 0;
};

class DocumentQueue final : public DocumentSink {
 public:
  DocumentQueue(DocumentReader& reader, Pipeline& pipeline, Hiding hiding)
      : reader_(&reader), pipeline_(&pipeline), hiding_(hiding) {}

  // The splitter needs the answer to go on, so this text is parsed on the splitter's thread.
  bool try_document(std::string_view json, LineNumber line) override {
    QueuedDocument document{
        .type = Type::document, .line = line, .text = JsonDocument::padded(json)};
    document.json = JsonDocument(document.text);
    if (!document.json.root()) return false;
    add(std::move(document), Content::parsed);
    return true;
  }

  void document(std::string_view json, LineNumber line) override {
    add({Type::document, line, JsonDocument::padded(json)}, Content::json);
  }
  void item(std::string_view json, LineNumber line) override {
    add({Type::item, line, JsonDocument::padded(json)}, Content::json);
  }
  void end_of_items(std::string_view json, LineNumber line) override {
    add({Type::end_of_items, line, JsonDocument::padded(json)}, Content::json);
  }
  void malformed(LineNumber line, std::string_view cause) override {
    add({Type::malformed, line, std::string(cause)}, Content::parsed);
  }
  void may_be_cut(LineNumber line) override { add({Type::may_be_cut, line}, Content::parsed); }

  // Each thread parses the lines of its own batches.
  void read_lines(const std::function<bool()>& read_line) override {
    const auto fill_batch = [&] {
      while (!is_batch_full()) {
        if (!read_line()) return false;
      }
      return true;
    };
    is_reading_lines_ = true;
    if (fill_batch())
      pipeline_->pull([&] { return fill_batch() ? take_batch() : Pipeline::SizedJob(); });
    is_reading_lines_ = false;
  }

  bool take_yaml(std::string& yaml, LineNumber line, bool is_item) override {
    add({is_item ? Type::item : Type::document, line, std::move(yaml)}, Content::yaml);
    return true;
  }

  [[nodiscard]] bool is_other_text(std::string_view line) const override {
    return reader_->is_other_text(line);
  }

  void submit_batch() {
    if (batch_) pipeline_->submit(take_batch());
  }

 private:
  using Type = QueuedDocument::Type;
  using Content = DocumentBatch::Content;

  [[nodiscard]] bool is_batch_full() const {
    return batch_ && batch_->bytes() >= Pipeline::bytes_per_job;
  }

  Pipeline::SizedJob take_batch() {
    const std::size_t bytes = batch_->bytes();
    return {std::move(batch_), bytes};
  }

  void add(QueuedDocument document, Content content) {
    if (!batch_) batch_ = std::make_unique<DocumentBatch>(*reader_, hiding_);
    batch_->add(std::move(document), content);
    reads_ahead_ = reads_ahead_ || reader_->is_capture();
    if (!reads_ahead_) {
      const std::unique_ptr<DocumentBatch> batch = std::move(batch_);
      batch->prepare();
      batch->apply();
    } else if (is_batch_full() && !is_reading_lines_) {
      submit_batch();
    }
  }

  DocumentReader* reader_;
  Pipeline* pipeline_;
  Hiding hiding_;
  std::unique_ptr<DocumentBatch> batch_;
  bool reads_ahead_ = false;
  bool is_reading_lines_ = false;
};

}  // namespace

void read_documents(Input& input, DocumentReader& reader, Pipeline& pipeline, Hiding hiding) {
  DocumentQueue queue(reader, pipeline, hiding);
  pipeline.run([&] {
    try {
      split_documents(input, queue);
    } catch (...) {
      // An error in a document that has been split already comes first.
      queue.submit_batch();
      throw;
    }
    queue.submit_batch();
  });
}

}  // namespace recount::capture
