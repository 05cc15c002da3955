#include "engine/capture/formats/detect_format.hpp"

#include <utility>

#include <fmt/core.h>

#include "engine/capture/formats/audit_reader.hpp"
#include "engine/capture/formats/watch_reader.hpp"
#include "engine/capture/kube/bundle.hpp"
#include "engine/capture/kube/fingerprint.hpp"
#include "engine/capture/kube/object.hpp"
#include "engine/capture/kube/object_observation.hpp"
#include "engine/capture/syntax/splitter.hpp"

namespace recount::capture {
namespace {

bool is_list(Json value) {
  return value["kind"].text().ends_with("List") ? value["items"] || !value["metadata"]["name"]
                                                : !value["kind"] && value["items"].is_array();
}

Type item_type(Json list) {
  std::string_view kind = list["kind"].text();
  kind = kind.ends_with("List") ? kind.substr(0, kind.size() - 4) : "";
  return {.kind = std::string(kind),
          .api_version = kind.empty() ? "" : list["apiVersion"].scalar()};
}

// A node of `crossplane beta trace -o json`.
bool is_tree(Json value) { return value["object"]["metadata"].is_object() && !value["metadata"]; }

// Tells audit records, watch events, lists and objects apart.
class FormatDetector final : public DocumentSink {
 public:
  FormatDetector(std::string file, const AdapterRegistry& adapters, Spool& spool,
                 ImportStats& tally)
      : file_(std::move(file)),
        adapters_(&adapters),
        spool_(&spool),
        tally_(&tally),
        watch_(spool, tally) {}

  bool try_document(std::string_view json, LineNumber line) override {
    const Json value = parser_.parse(json);
    if (value) read(value, line, {});
    return static_cast<bool>(value);
  }

  void document(std::string_view json, LineNumber line) override {
    if (!try_document(json, line)) malformed(line, parser_.error());
  }

  // A list's kind may come after its items, so those that need it wait on disk.
  void item(std::string_view json, LineNumber line) override {
    const Json value = parser_.parse(json);
    if (!value) return malformed(line, parser_.error());
    if (value["metadata"] && !value["kind"] && !is_audit_record(value)) {
      waiting_.emplace_back(waiting_items_.append(json), line);
    } else {
      read(value, line, {});
    }
  }

  void end_of_items(std::string_view json, LineNumber line) override {
    const Json rest = parser_.parse(json);
    const Type type = item_type(rest);
    if (rest["kind"]) read(rest, line, {});
    for (const auto& [extent, item_line] : std::exchange(waiting_, {})) {
      read(parser_.parse(waiting_items_.read(extent)), item_line, type);
    }
  }

  // Until something has been recognised, these may only mean that the file is no capture.
  void malformed(LineNumber line, std::string_view cause) override {
    ImportStats& tally = recognised_ ? *tally_ : doubts_;
    tally.skip(a_bad_record);
    tally.warn(fmt::format("{}:{}: skipped: {}", file_, line, cause));
    if (first_doubt_.empty()) first_doubt_ = fmt::format("line {}: {}", line, cause);
  }

  void recognise() {
    if (std::exchange(recognised_, true)) return;
    for (const auto& [reason, count] : doubts_.skipped) tally_->skipped[reason] += count;
    for (std::string& warning : doubts_.warnings) tally_->warn(std::move(warning));
    tally_->dropped_warnings += doubts_.dropped_warnings;
  }

  [[nodiscard]] std::optional<std::string> why_no_capture() const {
    return recognised_ || first_doubt_.empty() ? std::nullopt : std::optional(first_doubt_);
  }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): the parser caps the depth
  void read(Json value, LineNumber line, const Type& type) {
    const Observation place{.file = file_, .line = line};
    if (is_audit_record(value)) {
      recognise();
      read_audit_record(value, place, *adapters_, *spool_, *tally_);
    } else if (WatchReader::is_event(value)) {
      read_watch_event(value["type"].text(), value["object"], place);
    } else if (is_tree(value)) {
      traced_.clear();
      read_tree(value, place);
    } else if (is_list(value) || value.is_array()) {
      if (value["kind"]) recognise();
      for (const Json item : (value.is_array() ? value : value["items"]).items()) {
        read(item, line, item_type(value));
      }
    } else if (std::optional<Observation> seen = identify(value, type, place)) {
      seen->source = Source::dump;
      spool_->add(std::move(*seen), value);
    }
  }

  // NOLINTNEXTLINE(misc-no-recursion): likewise
  void read_tree(Json node, Observation place) {
    std::optional<Observation> seen = identify(node["object"], {}, place);
    if (!seen) return;
    place.above = seen->name;
    const std::uint64_t content = content_hash(node["object"]);
    if (traced_.try_emplace(seen->name, content).first->second != content) {
      tally_->warn(fmt::format("{}: the trace has two different objects named {}; the last counts",
                               place.where(), to_string(seen->name)));
    }
    if (node["error"]) {
      tally_->skip("an object that the trace could not get");
      tally_->warn(fmt::format("{}: the trace could not get {}: {}", place.where(),
                               to_string(seen->name),
                               first_present({node["error"]["ErrStatus"]["message"],
                                              node["error"]["message"], node["error"]})
                                   .scalar()));
    } else {
      seen->source = Source::dump;
      spool_->add(std::move(*seen), node["object"]);
    }
    for (const Json child : node["children"].items()) read_tree(child, place);
  }

  void read_watch_event(std::string_view type, Json object, const Observation& place) {
    if (type == "BOOKMARK") {
      recognise();
      watch_.bookmark(place, object);
    } else if (type == "ERROR") {
      recognise();
      watch_.error(place, object);
    } else if (type != "ADDED" && type != "MODIFIED" && type != "DELETED") {
      malformed(place.line, fmt::format("\"{}\" is no type of watch event", type));
    } else if (std::optional<Observation> seen = identify(object, {}, place)) {
      watch_.change(type, std::move(*seen), object);
    }
  }

  // Counts the record as skipped if it is not a whole object.
  std::optional<Observation> identify(Json object, const Type& of_list, Observation seen) {
    const Type type = object["kind"] || !of_list.kind.empty() ? of_list : type_by_path(file_);
    const Json metadata = object["metadata"];
    const std::string kind = object["kind"].is_text() ? object["kind"].scalar() : type.kind;
    if (kind.empty() || !metadata.is_object()) {
      malformed(seen.line, metadata.is_object()
                               ? "the object has no kind"
                               : "it is no Kubernetes object, watch event or audit record");
      return std::nullopt;
    }
    recognise();
    const std::string version =
        object["apiVersion"] ? object["apiVersion"].scalar() : type.api_version;
    const std::string group = version.empty() ? adapters_->usual_group(kind) : group_of(version);
    set_identity(seen, group, kind, object);
    if (group == "meta.k8s.io" || (group.empty() && (kind == "Status" || kind == "Table")) ||
        (group == "autoscaling" && kind == "Scale")) {
      tally_->skip(fmt::format("a {}, not the object itself", kind));
    } else if (seen.name.name.empty()) {
      malformed(seen.line, fmt::format("the {} has no name", kind));
    } else {
      return seen;
    }
    return std::nullopt;
  }

  std::string file_;
  const AdapterRegistry* adapters_;
  Spool* spool_;
  ImportStats* tally_;
  WatchReader watch_;
  JsonParser parser_;
  journal::TempFile waiting_items_;
  std::vector<std::pair<journal::TempFile::Extent, LineNumber>> waiting_;
  std::map<Name, std::uint64_t> traced_;  // with a hash of each
  bool recognised_ = false;
  ImportStats doubts_;
  std::string first_doubt_;
};

}  // namespace

std::optional<std::string> read_file(Input& input, const std::string& file,
                                     const AdapterRegistry& adapters, Spool& spool, LogReader& logs,
                                     ImportStats& tally) {
  FormatDetector recogniser(file, adapters, spool, tally);
  if (looks_like_log(input)) {
    if (!logs.read(input, file))
      return "it is a log, but has no line about a pass of the cluster-version operator";
    recogniser.recognise();
  } else if (looks_like_json(input)) {
    split_json(input, recogniser);
  } else if (input.window().find('\0') == std::string_view::npos) {
    split_yaml(input, recogniser);
  } else {
    return "it is not text";
  }
  if (!input.read_error().empty()) {
    recogniser.malformed(input.line(),
                         "the rest of the file cannot be read: " + input.read_error());
  }
  return recogniser.why_no_capture();
}

}  // namespace recount::capture
