#include "engine/kinds/release/adapter/payload_folder.hpp"

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include <recount/error.hpp>

#include "engine/capture/kube/object.hpp"
#include "engine/capture/syntax/splitter.hpp"

namespace recount::release {
namespace {

namespace fs = std::filesystem;
using capture::Json;
using capture::LineNumber;

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (const auto part : text | std::views::split(separator))
    parts.emplace_back(part.begin(), part.end());
  return parts;
}

// Whether a self-managed cluster with the default feature set applies the manifest.
bool is_for_default_cluster(Json annotations) {
  constexpr std::string_view profile = "include.release.openshift.io/";
  const bool names_profiles = std::ranges::any_of(
      annotations.members(),
      [&](const auto& annotation) { return annotation.first.starts_with(profile); });
  if (names_profiles &&
      annotations[fmt::format("{}self-managed-high-availability", profile)].scalar() != "true") {
    return false;
  }
  const auto sets = split(annotations["release.openshift.io/feature-set"].text(), ',');
  const auto gates = split(annotations["release.openshift.io/feature-gate"].text(), ',');
  return (sets.empty() || std::ranges::count(sets, "Default") > 0) &&
         std::ranges::all_of(gates, [](const std::string& gate) { return gate.starts_with('-'); });
}

// Members with an empty value are left out.
std::string json_object_of_strings(const auto& members) {
  std::string json;
  for (const auto& [key, value] : members) {
    if (value.empty()) continue;
    if (!json.empty()) json += ',';
    capture::append_quoted(json, key);
    json += ':';
    capture::append_quoted(json, value);
  }
  return '{' + json + '}';
}

// Receives the documents of each file from the splitter, and keeps a JSON summary of each manifest.
class ManifestCollector final : public capture::DocumentSink {
 public:
  void read(const fs::path& file) try {
    file_ = file;
    capture::Input input(file, [](std::uint64_t /*bytes*/) {});
    capture::split_documents(input, *this);
    if (!input.read_error().empty()) malformed(input.line(), input.read_error());
  } catch (const capture::UnreadableFile& error) {
    throw UsageError(fmt::format("{}: not a manifest: {}", file.string(), error.what()));
  }

  bool try_document(std::string_view json, LineNumber line) override {
    const Json object = parser_.parse(json);
    if (object) handle_document(object, line);
    return static_cast<bool>(object);
  }
  void document(std::string_view json, LineNumber line) override {
    if (!try_document(json, line) && json != "null") malformed(line, parser_.error());
  }
  void item(std::string_view json, LineNumber line) override { document(json, line); }
  void end_of_items(std::string_view /*json*/, LineNumber /*line*/) override {}
  // People write manifests, and often leave out the final newline.
  void may_be_cut(LineNumber /*line*/) override {}
  void malformed(LineNumber line, std::string_view cause) override {
    throw UsageError(fmt::format("{}:{}: not a manifest: {}", file_.string(), line, cause));
  }

  std::vector<std::string> manifests;
  std::size_t left_out = 0;
  std::string version;                      // from release-metadata or image-references
  std::set<std::string> expected_versions;  // the operator versions that the gates wait for

 private:
  void handle_document(Json object, LineNumber line) {
    if (!file_.has_extension()) {
      version = (object["version"] ? object["version"] : object["metadata"]["name"]).scalar();
    } else if (object["kind"].text().ends_with("List") && object["items"]) {
      for (const Json item : object["items"].items()) add_manifest(item, line);
    } else {
      add_manifest(object, line);
    }
  }

  void add_manifest(Json object, LineNumber line) {
    const Json metadata = object["metadata"];
    const Json annotations = metadata["annotations"];
    if (!object["kind"].is_text()) malformed(line, "it has no kind");
    if (metadata["name"].scalar().empty()) malformed(line, "it has no metadata.name");
    if (!is_for_default_cluster(annotations)) {
      ++left_out;
      return;
    }
    const std::string about = json_object_of_strings(std::map<std::string_view, std::string>{
        {"file", file_.filename()},
        {"group", capture::group_of(object["apiVersion"].text())},
        {"kind", object["kind"].scalar()},
        {"namespace", metadata["namespace"].scalar()},
        {"name", metadata["name"].scalar()},
        {"capabilities", annotations["capability.openshift.io/name"].scalar()},
        {"runLevelLabel", run_level_label_of(object)},
        {"delete", annotations["release.openshift.io/delete"].scalar()}});
    Versions versions;
    if (object["kind"].text() == "ClusterOperator") versions = read_versions(object);
    if (versions.contains("operator")) expected_versions.insert(versions["operator"]);
    manifests.push_back(
        fmt::format(R"({{"about":{},"versions":{}}})", about, json_object_of_strings(versions)));
  }

  fs::path file_;
  capture::JsonParser parser_;
};

// Returns the names of the payload's files in byte order, which is the order in which they are
// applied. Hidden files, such as those that editors and archivers leave, are skipped.
std::set<std::string> payload_files_in(const fs::path& folder) {
  std::set<std::string> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (entry.is_directory() || name.starts_with('.')) continue;
    if (name.ends_with(".yaml") || name.ends_with(".yml") || name.ends_with(".json") ||
        name == "release-metadata" || name == "image-references") {
      files.insert(name);
    }
  }
  return files;
}

}  // namespace

PayloadFolder read_payload_folder(const std::string& folder) try {
  if (!fs::exists(folder)) throw IoError(folder + ": there is no such folder");
  if (!fs::is_directory(folder))
    throw UsageError(folder + ": not a folder; a payload is a folder of manifests");
  std::vector<fs::path> parts{fs::path(folder) / "manifests",
                              fs::path(folder) / "release-manifests"};
  std::erase_if(parts, [](const fs::path& part) { return !fs::is_directory(part); });
  if (parts.empty()) parts.emplace_back(folder);

  ManifestCollector collector;
  for (const fs::path& part : parts) {
    for (const std::string& file : payload_files_in(part)) collector.read(part / file);
  }
  if (collector.manifests.empty()) {
    throw UsageError(folder +
                     (collector.left_out > 0
                          ? ": all of its manifests are for other cluster profiles or feature sets"
                          : ": it has no manifests in .yaml, .yml or .json files"));
  }
  std::string version = collector.version;
  if (version.empty() && collector.expected_versions.size() == 1)
    version = *collector.expected_versions.begin();
  std::string json = "{\"version\":";
  capture::append_quoted(json, version == version_of_release ? "" : version);
  return {
      .json = fmt::format(R"({},"manifests":[{}]}})", json, fmt::join(collector.manifests, ",")),
      .left_out = collector.left_out};
} catch (const fs::filesystem_error& error) {
  throw IoError(fmt::format("{}: {}", error.path1().string(), error.code().message()));
}

Payload payload_from_json(Json json) {
  std::vector<Manifest> manifests;
  for (const Json entry : json["manifests"].items()) {
    const Json about = entry["about"];
    Manifest manifest{.file = about["file"].scalar(),
                      .object = {about["group"].scalar(), about["kind"].scalar(),
                                 about["namespace"].scalar(), about["name"].scalar()},
                      .capabilities = split(about["capabilities"].text(), '+'),
                      .run_level_label = about["runLevelLabel"].scalar(),
                      .deletes = about["delete"].text() == "true"};
    for (const auto& [name, version] : entry["versions"].members())
      manifest.versions[std::string(name)] = version.scalar();
    // These kinds are cluster-scoped. Real payloads give some of them a namespace, which the API
    // server ignores.
    if (manifest.is_gate() || manifest.object.kind == "Namespace" ||
        manifest.object.kind.starts_with("ClusterRole")) {
      manifest.object.space.clear();
    }
    manifests.push_back(std::move(manifest));
  }
  return Payload(std::move(manifests));
}

Versions read_versions(Json cluster_operator) {
  Versions versions;
  for (const Json entry : cluster_operator["status"]["versions"].items())
    versions.try_emplace(entry["name"].scalar(), entry["version"].scalar());
  return versions;
}

std::string run_level_label_of(Json object) {
  return object["metadata"]["labels"]["openshift.io/run-level"].scalar();
}

}  // namespace recount::release
