#pragma once

// Interprets the paths of files in support bundles. It knows the layouts of must-gather, Insights,
// troubleshoot.sh, Rancher, crust-gather and Velero.

#include <optional>
#include <string>
#include <string_view>

#include <recount/time.hpp>

namespace recount::capture {

// The word in a bundle's path that names the kind of the file's objects, such as "pods". It is
// empty if the path has no such place.
[[nodiscard]] std::string kind_word_in_bundle(const std::string& file);

// If the path follows the layout of a bundle, returns the prefix of the path at which the bundle
// starts.
[[nodiscard]] std::optional<std::string> bundle_root(const std::string& file);

// A bundle saves all the objects of a few kinds, such as Nodes, with a file for each. If the file
// is one of those, returns its folder.
[[nodiscard]] std::optional<std::string> folder_of_whole_kind(const std::string& file);

// Whether the file is the log of a Pod. A bundle has gigabytes of such logs, and any objects that
// they print are not the API server's state.
[[nodiscard]] bool is_pod_log(const std::string& file);

// troubleshoot.sh and Rancher also save logs in folders of any name. If the path shows that the
// file is in one of their bundles, returns the root of that bundle.
[[nodiscard]] std::optional<std::string> root_with_logs_anywhere(const std::string& file);

// Whether crust-gather keeps an object at this path, or the patches of an object.
[[nodiscard]] bool is_crust_gather_object(const std::string& file);
// Parses "2026-01-31 10:00:05.123456789 UTC" or a time in RFC 3339. It may be in quotes.
[[nodiscard]] std::optional<Time> parse_crust_gather_time(std::string_view text);

// A Velero backup holds each object twice, with and without a folder for its preferred API version.
// It may hold the object in other API versions too.
struct VeleroCopy {
  // The path without the folder for the version, which is the same for all copies.
  std::string object;
  bool is_preferred = false;
};
[[nodiscard]] std::optional<VeleroCopy> velero_copy_at(const std::string& file);

// A set of files that were collected together.
struct Bundle {
  // The path prefix that the files share.
  std::string folder;
  // When the files were collected.
  Time time;
};
// Returns a Bundle if this file shows when its bundle was collected. That is the `text` of
// must-gather's `timestamp` or of crust-gather's `collected.timestamp`, or the `modified` time that
// the archive gives for Insights' `config/version.json` or Velero's `metadata/version`.
[[nodiscard]] std::optional<Bundle> detect_bundle(const std::string& file, std::string_view text,
                                                  std::optional<Time> modified);

}  // namespace recount::capture
