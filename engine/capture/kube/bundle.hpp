#pragma once

// Interprets the paths of files in support bundles. It knows the layouts of must-gather, Insights,
// troubleshoot.sh and Rancher.

#include <optional>
#include <string>
#include <string_view>

#include <recount/time.hpp>

namespace recount::capture {

// The kind and apiVersion to assume for an object that does not give its own.
struct TypeMeta {
  std::string kind;
  std::string api_version;
};

// The type of the objects in a bundle's file. The result is empty if the path does not show the
// type.
[[nodiscard]] TypeMeta type_from_path(const std::string& file);

// If the path follows the layout of a bundle, returns the prefix of the path at which the bundle
// starts.
[[nodiscard]] std::optional<std::string> bundle_root(const std::string& file);

// A bundle saves all the objects of a few kinds, such as Nodes, with a file for each. If the file
// is one of those, returns its folder.
[[nodiscard]] std::optional<std::string> folder_of_whole_kind(const std::string& file);

// Whether the file is the log of a Pod other than the cluster-version operator. A bundle has
// gigabytes of such logs, and any objects that they print are not the API server's state.
[[nodiscard]] bool is_ignored_pod_log(const std::string& file);

// A set of files that were collected together.
struct Bundle {
  // The path prefix that the files share.
  std::string folder;
  // When the files were collected.
  Time time;
};
// Returns a Bundle if this file shows when its bundle was collected. For must-gather, that is the
// `text` of the file named `timestamp`. For Insights, it is the `modified` time that the archive
// gives for `config/version.json`.
[[nodiscard]] std::optional<Bundle> detect_bundle(const std::string& file, std::string_view text,
                                                  std::optional<Time> modified);

}  // namespace recount::capture
