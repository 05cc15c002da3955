#pragma once

// Names a field by a path such as "spec.containers[web].args[0]". A list item is identified by its
// name or type if that is unique in the list, and otherwise by its index.

#include <string>
#include <string_view>
#include <vector>

#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// Appends ".key" to the path, or "[key]" if the key contains a dot or a slash.
[[nodiscard]] std::string append_key(const std::string& path, std::string_view key);

// Returns the member that tells the items of a list apart, or "" if there is none.
[[nodiscard]] std::string_view identifying_key(const std::vector<Json>& items);

// The paths of the first `limit` strings that contain `hidden_marker`, in the order of the text.
[[nodiscard]] std::vector<std::string> hidden_paths(Json value, std::size_t limit);

[[nodiscard]] inline bool has_hidden_value(Json value) { return !hidden_paths(value, 1).empty(); }

}  // namespace recount::capture
