#include "engine/capture/formats/detect_format.hpp"

#include <functional>
#include <utility>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "engine/capture/formats/audit_reader.hpp"
#include "engine/capture/formats/csv_export_reader.hpp"
#include "engine/capture/formats/document_queue.hpp"
#include "engine/capture/formats/dumped_pod_log.hpp"
#include "engine/capture/formats/export_reader.hpp"
#include "engine/capture/formats/insights_event.hpp"
#include "engine/capture/formats/list_tracker.hpp"
#include "engine/capture/formats/text_export_reader.hpp"
#include "engine/capture/formats/watch_reader.hpp"
#include "engine/capture/kube/bundle.hpp"
#include "engine/capture/kube/fingerprint.hpp"
#include "engine/capture/kube/object.hpp"
#include "engine/capture/kube/object_observation.hpp"
#include "engine/capture/redaction/credentials.hpp"
#include "engine/capture/syntax/saved_form.hpp"
#include "engine/capture/syntax/syntaxes.hpp"

namespace recount::capture {
namespace {

bool is_list(Json value) {
  return value["kind"].text().ends_with("List") ? value["items"] || !value["metadata"]["name"]
                                                : !value["kind"] && value["items"].is_array();
}

// The kind and apiVersion to assume for an object that does not give its own.
struct TypeMeta {
  std::string kind;
  std::string api_version;
};

TypeMeta item_type(Json list) {
  std::string_view kind = list["kind"].text();
  kind = kind.ends_with("List") ? kind.substr(0, kind.size() - 4) : "";
  return {.kind = std::string(kind),
          .api_version = kind.empty() ? "" : list["apiVersion"].scalar()};
}

// Whether the value is a node in the output of `crossplane beta trace -o json`.
bool is_trace_node(Json value) {
  return value["object"]["metadata"].is_object() && !value["metadata"];
}

bool may_be_export(Json value) {
  if (value.is_array()) return !value.items().empty() && value.items().front()["field"];
  return value.is_object() && !value["metadata"]["name"] && !value["apiVersion"] &&
         !value["object"] && !value["items"];
}

// Receives the documents of one file, and decides for each whether it is an audit record, a watch
// event, a Crossplane trace, a list, an object or a part of a log export.
class FormatDetector final : public DocumentReader {
 public:
  FormatDetector(FileTally& tally, const Readers& readers)
      : file_(tally.file()),
        tally_(&tally),
        adapters_(readers.adapters),
        spool_(readers.spool),
        stats_(readers.stats),
        crust_gather_(is_crust_gather_object(file_) ? readers.crust_gather : nullptr),
        watch_(*spool_, *stats_),
        lists_(file_, *spool_),
        exports_(tally, std::bind_front(&FormatDetector::read_record, this)),
        text_exports_(exports_, tally) {}
  FormatDetector(const FormatDetector&) = delete;
  FormatDetector& operator=(const FormatDetector&) = delete;
  ~FormatDetector() override = default;

  [[nodiscard]] bool read_if_csv(Input& input) { return read_csv_export(input, exports_, *tally_); }

  // Reads the rest of the file. Throws UnreadableFile.
  void read_all(Input& input, LogReader& logs, Pipeline& pipeline) {
    while (input.ensure(1)) {
      const std::string_view line =
          syntax_at(input) == Syntax::block_yaml ? input.peek_line(max_line_size) : "";
      if (starts_dumped_log(line)) {
        read_dumped_log(input, logs, *tally_);
      } else if (text_exports_.accepts(line)) {
        text_exports_.read(input);
      } else {
        read_documents(input, *this, pipeline, spool_->hiding());
      }
    }
  }

  [[nodiscard]] bool is_text_export(Input& input) { return text_exports_.detect(input); }

  [[nodiscard]] bool is_other_text(std::string_view line) const override {
    return starts_dumped_log(line) || text_exports_.accepts(line);
  }

  [[nodiscard]] bool is_capture() const override { return tally_->is_capture(); }

  void read_document(QueuedDocument& document) override {
    using Type = QueuedDocument::Type;
    const Json value = document.json.root();
    const LineNumber line = document.line;
    if (document.type == Type::malformed) return malformed(line, document.text);
    if (document.type == Type::may_be_cut) return may_be_cut(line);
    if (document.type == Type::end_of_items) return end_of_items(value, line);
    if (!value) return malformed(line, document.json.error());
    spool_->with_prepared(std::move(document.object), [this, &document] {
      if (document.type == Type::item)
        return item(document.json.root(), document.text, document.line);
      read(document.json.root(), JsonText(document.line, document.text), {}, ListId::none);
    });
  }

  void malformed(LineNumber line, std::string_view cause) {
    lists_.note_lost_record();
    tally_->skip_bad_record(line, cause);
  }

  void end_of_file() {
    lists_.end_file();
    exports_.paging().end_file();
  }

 private:
  // A list's kind may come after its items. Items that have no kind of their own wait in a
  // temporary file until `end_of_items`.
  void item(Json value, std::string_view json, LineNumber line) {
    if (value["metadata"] && !value["kind"] && !is_audit_record(value) && !value["timestamp"]) {
      kindless_items_.emplace_back(kindless_text_.append(json), line);
    } else {
      read(value, JsonText(line, json), {}, lists_.current());
    }
  }

  void end_of_items(Json rest, LineNumber line) {
    const TypeMeta type = item_type(rest);
    const bool is_plain_list = is_list(rest);
    if (is_plain_list) mark_as_capture();
    exports_.end_of_items(rest, line);
    if (rest["kind"] && !is_plain_list) read(rest, JsonText(line), {}, ListId::none);
    const ListTracker::Metadata metadata(rest);
    for (const auto& [extent, item_line] : std::exchange(kindless_items_, {})) {
      read(parser_.parse(kindless_text_.read(extent)), JsonText(item_line), type, lists_.current());
    }
    lists_.end_current(metadata);
  }

  void may_be_cut(LineNumber line) {
    lists_.note_lost_record();
    tally_->warn(line, "the file does not end in a newline, so it may be cut short",
                 loss_may_be_cut);
  }

  void mark_as_capture() { tally_->mark_as_capture(); }

  void read_record(Json record, LineNumber line, const ExportOrigin& origin) {
    mark_as_capture();
    read_audit_record(record,
                      {.file = file_,
                       .line = line,
                       .cluster_label = origin.cluster_label,
                       .platform = origin.platform},
                      *adapters_, *spool_, *stats_);
  }

  // NOLINTNEXTLINE(misc-no-recursion): the parser caps the depth
  void read(Json value, const JsonText& text, const TypeMeta& type, ListId list) {
    const LineNumber line = text.line();
    if (exports_.expects_message() && exports_.read(value, text)) return;
    if (is_audit_record(value)) return read_record(value, line, {});
    if (may_be_export(value) && exports_.read(value, text)) return;
    const Observation location{.file = file_, .line = line};
    if (is_insights_event(value)) {
      JsonParser parser;
      read(parser.parse(core_event_of(value)), text, {}, list);
    } else if (WatchReader::is_event(value)) {
      read_watch_event(value["type"].text(), value["object"], location);
    } else if (is_trace_node(value)) {
      trace_hashes_.clear();
      read_trace(value, {.file = file_, .line = line, .list = lists_.current()});
      lists_.end_trace();
    } else if (is_list(value) || value.is_array()) {
      if (value["kind"]) mark_as_capture();
      for (const Json item : (value.is_array() ? value : value["items"]).items()) {
        read(item, JsonText(line), item_type(value), lists_.current());
      }
      lists_.end_current(ListTracker::Metadata(value));
    } else if (std::optional<Observation> observation = identify(value, type, location)) {
      observation->source = CaptureType::dump;
      observation->list = list;
      crust_gather_ != nullptr&& list == ListId::none
          ? crust_gather_->add_first_version(std::move(*observation), value)
          : spool_->add(std::move(*observation), value);
    }
  }

  // NOLINTNEXTLINE(misc-no-recursion): the parser caps the depth
  void read_trace(Json node, Observation location) {
    std::optional<Observation> observation = identify(node["object"], {}, location);
    if (!observation) return;
    location.tree_parent = observation->name;
    const std::uint64_t content = content_hash(node["object"]);
    if (trace_hashes_.try_emplace(observation->name, content).first->second != content) {
      stats_->warn(
          fmt::format("{}: the trace has two different objects named {}; the last one is used",
                      location.where(), to_string(observation->name)));
    }
    if (node["error"]) {
      stats_->skip("an object that the trace could not get");
      stats_->losses.add(file_, "an object was missing because the trace could not get it");
      stats_->warn(fmt::format(
          "{}: the trace could not get {}: {}", location.where(), to_string(observation->name),
          without_credentials(first_present({node["error"]["ErrStatus"]["message"],
                                             node["error"]["message"], node["error"]})
                                  .scalar())));
    } else {
      observation->source = CaptureType::dump;
      spool_->add(std::move(*observation), node["object"]);
    }
    for (const Json child : node["children"].items()) read_trace(child, location);
  }

  void read_watch_event(std::string_view type, Json object, const Observation& location) {
    if (type == "BOOKMARK") {
      mark_as_capture();
      watch_.bookmark(location, object);
    } else if (type == "ERROR") {
      mark_as_capture();
      watch_.error(location, object);
    } else if (type != "ADDED" && type != "MODIFIED" && type != "DELETED") {
      malformed(location.line, fmt::format("\"{}\" is not a type of watch event", type));
    } else if (std::optional<Observation> observation = identify(object, {}, location)) {
      watch_.change(type, std::move(*observation), object);
    }
  }

  // Only the group of an apiVersion matters.
  [[nodiscard]] TypeMeta type_in_file(Json object) const {
    const KnownKind* known = adapters_->known_kinds().kind_in_file(file_, object);
    if (known == nullptr) return {};
    return {known->kind, known->group.empty() ? "v1" : known->group + "/v1"};
  }

  // Fills in the identity of the object. If the value is not a whole object, counts the document as
  // skipped and returns nothing.
  std::optional<Observation> identify(Json object, const TypeMeta& list_type,
                                      Observation observation) {
    const TypeMeta type =
        object["kind"] || !list_type.kind.empty() ? list_type : type_in_file(object);
    const Json metadata = object["metadata"];
    const std::string kind = object["kind"].is_text() ? object["kind"].scalar() : type.kind;
    if (kind.empty() || !metadata.is_object()) {
      malformed(observation.line,
                metadata.is_object() ? "the object has no kind" : cause_unknown_document);
      return std::nullopt;
    }
    mark_as_capture();
    const std::string version =
        object["apiVersion"] ? object["apiVersion"].scalar() : type.api_version;
    const std::string group = version.empty() ? adapters_->default_group(kind) : group_of(version);
    set_identity(observation, group, kind, object);
    if (group == "meta.k8s.io" || group == "apidiscovery.k8s.io" ||
        (group.empty() && (kind == "Status" || kind == "Table")) ||
        (group == "autoscaling" && kind == "Scale")) {
      stats_->skip(fmt::format("a {}, not the object itself", kind));
    } else if (observation.name.name.empty()) {
      malformed(observation.line, fmt::format("the {} has no name", kind));
    } else {
      return observation;
    }
    return std::nullopt;
  }

  std::string file_;
  FileTally* tally_;
  const AdapterRegistry* adapters_;
  Spool* spool_;
  ImportStats* stats_;
  CrustGatherReader* crust_gather_;  // set only for a file of crust-gather
  WatchReader watch_;
  ListTracker lists_;
  ExportReader exports_;
  TextExportReader text_exports_;
  JsonParser parser_;
  journal::TempFile kindless_text_;
  std::vector<std::pair<journal::TempFile::Extent, LineNumber>> kindless_items_;
  std::map<Name, std::uint64_t>
      trace_hashes_;  // the content hash of each object in the current trace
};

// Throws UnreadableFile.
std::optional<Rejection> read_content(Input& input, const Readers& readers, FileTally& tally) {
  constexpr std::size_t head_size = 16U << 10U;
  FormatDetector detector(tally, readers);
  const bool is_log =
      !detector.is_text_export(input) && looks_like_log(input) && !has_dumped_log(input);
  const std::string head(input.window().substr(0, head_size));
  const bool is_csv = !is_log && detector.read_if_csv(input);
  if (!is_log) {
    detector.read_all(input, *readers.logs, *readers.pipeline);
  } else if (readers.logs->read(input, tally.file())) {
    tally.mark_as_capture();
  } else {
    return Rejection{"it is a log, but has no line about a pass of the cluster-version operator"};
  }
  if (!input.read_error().empty()) {
    detector.malformed(input.line(), "the rest of the file cannot be read: " + input.read_error());
  }
  detector.end_of_file();
  std::optional<Rejection> rejection = tally.finish();
  if (rejection && !rejection->is_expected) {
    refuse_disguised_file(head);
    if (!is_csv) refuse_unknown_csv(head);
  }
  return rejection;
}

}  // namespace

std::optional<Rejection> read_file(Input& input, const std::string& file, const Readers& readers) {
  FileTally tally(file, *readers.stats);
  if (!input.is_plain_file()) tally.limit_bad_records();
  try {
    return read_content(input, readers, tally);
  } catch (const UnreadableFile& error) {
    if (!tally.is_capture()) return Rejection{error.what()};
    // A part of the file is in the spool already, so it is too late to skip the file.
    throw UsageError(fmt::format("{}: {}", file, error.what()));
  }
}

}  // namespace recount::capture
