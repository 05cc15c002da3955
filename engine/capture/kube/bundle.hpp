#pragma once

// What the path of a file says, in the layouts of must-gather, Insights, troubleshoot.sh and
// Rancher.

#include <optional>
#include <string>
#include <string_view>

#include <recount/time.hpp>

namespace recount::capture {

// What an object that lacks its own inherits.
struct TypeMeta {
  std::string kind;
  std::string api_version;
};

// Empty if the path does not say.
[[nodiscard]] TypeMeta type_from_path(const std::string& file);

// The start of the path, if the rest shows that a bundle begins there.
[[nodiscard]] std::optional<std::string> bundle_root(const std::string& file);

// A bundle has gigabytes of these, and what they print is not what the API server holds.
[[nodiscard]] bool is_ignored_pod_log(const std::string& file);

// When a file was gathered, and the start of the paths of all that were gathered with it.
struct Bundle {
  std::string folder;
  Time time;
};
// From must-gather's `timestamp`, or from when an Insights archive says that a file was `modified`.
[[nodiscard]] std::optional<Bundle> detect_bundle(const std::string& file, std::string_view text,
                                                  std::optional<Time> modified);

}  // namespace recount::capture
