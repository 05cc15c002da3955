#include "engine/capture/formats/detect_format.hpp"

#include <utility>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "engine/capture/formats/audit_reader.hpp"
#include "engine/capture/formats/list_tracker.hpp"
#include "engine/capture/formats/watch_reader.hpp"
#include "engine/capture/kube/bundle.hpp"
#include "engine/capture/kube/fingerprint.hpp"
#include "engine/capture/kube/object.hpp"
#include "engine/capture/kube/object_observation.hpp"
#include "engine/capture/redaction/credentials.hpp"
#include "engine/capture/syntax/saved_form.hpp"
#include "engine/capture/syntax/splitter.hpp"

namespace recount::capture {
namespace {

bool is_list(Json value) {
  return value["kind"].text().ends_with("List") ? value["items"] || !value["metadata"]["name"]
                                                : !value["kind"] && value["items"].is_array();
}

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

// Receives the documents of one file, and decides for each whether it is an audit record, a watch
// event, a Crossplane trace, a list or an object.
class FormatDetector final : public DocumentSink {
 public:
  FormatDetector(std::string file, const AdapterRegistry& adapters, Spool& spool,
                 ImportStats& stats)
      : file_(std::move(file)),
        adapters_(&adapters),
        spool_(&spool),
        stats_(&stats),
        watch_(spool, stats),
        lists_(file_, spool) {}

  bool try_document(std::string_view json, LineNumber line) override {
    const Json value = parser_.parse(json);
    if (value) read(value, line, {}, ListId::none);
    return static_cast<bool>(value);
  }

  void document(std::string_view json, LineNumber line) override {
    if (!try_document(json, line)) malformed(line, parser_.error());
  }

  // A list's kind may come after its items. Items that have no kind of their own wait in a
  // temporary file until `end_of_items`.
  void item(std::string_view json, LineNumber line) override {
    const Json value = parser_.parse(json);
    if (!value) return malformed(line, parser_.error());
    if (value["metadata"] && !value["kind"] && !is_audit_record(value)) {
      kindless_items_.emplace_back(kindless_text_.append(json), line);
    } else {
      read(value, line, {}, lists_.current());
    }
  }

  void end_of_items(std::string_view json, LineNumber line) override {
    const Json rest = parser_.parse(json);
    const TypeMeta type = item_type(rest);
    const bool is_plain_list = is_list(rest);
    if (is_plain_list) mark_as_capture();
    if (rest["kind"] && !is_plain_list) read(rest, line, {}, ListId::none);
    const ListTracker::Metadata metadata(rest);
    for (const auto& [extent, item_line] : std::exchange(kindless_items_, {})) {
      read(parser_.parse(kindless_text_.read(extent)), item_line, type, lists_.current());
    }
    lists_.end_current(metadata);
  }

  // Until a document has been recognised, errors may only mean that the file is not a capture. They
  // are held back in `tentative_stats_` until `mark_as_capture` is called.
  void malformed(LineNumber line, std::string_view cause) override {
    ImportStats& stats = is_capture_ ? *stats_ : tentative_stats_;
    stats.skip(reason_bad_record);
    lists_.note_lost_record();
    stats.warn_and_remember(fmt::format("{}:{}: skipped: {}", file_, line, cause), file_,
                            loss_bad_record);
    if (first_error_.empty()) first_error_ = fmt::format("line {}: {}", line, cause);
    if (++bad_in_a_row_ != max_bad_in_a_row_) return;
    throw UnreadableFile(fmt::format(
        "line {}: {}; that makes {} bad records in a row, which is the limit for a pipe or a "
        "compressed file",
        line, cause, bad_in_a_row_));
  }

  void may_be_cut(LineNumber line) override {
    lists_.note_lost_record();
    (is_capture_ ? *stats_ : tentative_stats_)
        .warn_and_remember(
            fmt::format("{}:{}: the file does not end in a newline, so it may be cut short", file_,
                        line),
            file_, loss_may_be_cut);
  }

  void limit_bad_records() { max_bad_in_a_row_ = 100'000; }
  [[nodiscard]] bool is_capture() const { return is_capture_; }

  void mark_as_capture() {
    bad_in_a_row_ = 0;
    if (std::exchange(is_capture_, true)) return;
    for (const auto& [reason, count] : tentative_stats_.skipped) stats_->skipped[reason] += count;
    for (std::string& warning : tentative_stats_.warnings) stats_->warn(std::move(warning));
    stats_->dropped_warnings += tentative_stats_.dropped_warnings;
    stats_->losses.add_all(tentative_stats_.losses);
  }

  void end_of_file() { lists_.end_file(); }

  [[nodiscard]] std::optional<std::string> rejection_reason() const {
    return is_capture_ || first_error_.empty() ? std::nullopt : std::optional(first_error_);
  }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): the parser caps the depth
  void read(Json value, LineNumber line, const TypeMeta& type, ListId list) {
    Observation location{.file = file_, .line = line};
    if (is_audit_record(value)) {
      mark_as_capture();
      read_audit_record(value, std::move(location), *adapters_, *spool_, *stats_);
    } else if (WatchReader::is_event(value)) {
      read_watch_event(value["type"].text(), value["object"], location);
    } else if (is_trace_node(value)) {
      trace_hashes_.clear();
      read_trace(value, {.file = file_, .line = line, .list = lists_.current()});
      lists_.end_trace();
    } else if (is_list(value) || value.is_array()) {
      if (value["kind"]) mark_as_capture();
      for (const Json item : (value.is_array() ? value : value["items"]).items()) {
        read(item, line, item_type(value), lists_.current());
      }
      lists_.end_current(ListTracker::Metadata(value));
    } else if (std::optional<Observation> observation = identify(value, type, location)) {
      observation->source = CaptureType::dump;
      observation->list = list;
      spool_->add(std::move(*observation), value);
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

  // Fills in the identity of the object. If the value is not a whole object, counts the document as
  // skipped and returns nothing.
  std::optional<Observation> identify(Json object, const TypeMeta& list_type,
                                      Observation observation) {
    const TypeMeta type =
        object["kind"] || !list_type.kind.empty() ? list_type : type_from_path(file_);
    const Json metadata = object["metadata"];
    const std::string kind = object["kind"].is_text() ? object["kind"].scalar() : type.kind;
    if (kind.empty() || !metadata.is_object()) {
      malformed(observation.line, metadata.is_object()
                                      ? "the object has no kind"
                                      : "it is no Kubernetes object, watch event or audit record");
      return std::nullopt;
    }
    mark_as_capture();
    const std::string version =
        object["apiVersion"] ? object["apiVersion"].scalar() : type.api_version;
    const std::string group = version.empty() ? adapters_->default_group(kind) : group_of(version);
    set_identity(observation, group, kind, object);
    if (group == "meta.k8s.io" || (group.empty() && (kind == "Status" || kind == "Table")) ||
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
  const AdapterRegistry* adapters_;
  Spool* spool_;
  ImportStats* stats_;
  WatchReader watch_;
  ListTracker lists_;
  JsonParser parser_;
  journal::TempFile kindless_text_;
  std::vector<std::pair<journal::TempFile::Extent, LineNumber>> kindless_items_;
  std::map<Name, std::uint64_t>
      trace_hashes_;  // the content hash of each object in the current trace
  bool is_capture_ = false;
  ImportStats tentative_stats_;
  std::string first_error_;
  std::uint64_t bad_in_a_row_ = 0;
  std::optional<std::uint64_t> max_bad_in_a_row_;
};

// Returns the reason that the file is not a capture, if it is none. Throws UnreadableFile.
std::optional<std::string> read_content(Input& input, const std::string& file, LogReader& logs,
                                        FormatDetector& detector) {
  constexpr std::size_t head_size = 16U << 10U;
  const bool is_log = looks_like_log(input);
  const std::string head(input.window().substr(0, head_size));
  if (!is_log) {
    split_documents(input, detector);
  } else if (logs.read(input, file)) {
    detector.mark_as_capture();
  } else {
    return "it is a log, but has no line about a pass of the cluster-version operator";
  }
  if (!input.read_error().empty()) {
    detector.malformed(input.line(), "the rest of the file cannot be read: " + input.read_error());
  }
  detector.end_of_file();
  if (detector.rejection_reason()) refuse_disguised_file(head);
  return detector.rejection_reason();
}

}  // namespace

std::optional<std::string> read_file(Input& input, const std::string& file,
                                     const AdapterRegistry& adapters, Spool& spool, LogReader& logs,
                                     ImportStats& stats) {
  FormatDetector detector(file, adapters, spool, stats);
  if (!input.is_plain_file()) detector.limit_bad_records();
  try {
    return read_content(input, file, logs, detector);
  } catch (const UnreadableFile& error) {
    if (!detector.is_capture()) return error.what();
    // A part of the file is in the spool already, so it is too late to skip the file.
    throw UsageError(fmt::format("{}: {}", file, error.what()));
  }
}

}  // namespace recount::capture
