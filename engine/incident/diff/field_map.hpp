#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/capture/syntax/json.hpp"

namespace recount::incident {

// Every plain value of an object, as JSON, by a path such as "spec.containers[web].args[0]". An
// item of a list goes by its name or type, if each has its own.
using FieldMap = std::map<std::string, std::string>;

[[nodiscard]] std::string append_key(const std::string& path, std::string_view key);

// Without what changes with every write. `path` is that of `value`.
[[nodiscard]] FieldMap flatten_fields(capture::Json value, const std::string& path = {});

struct FieldChange {
  std::string path;
  std::optional<std::string> from;  // JSON; nothing if the field is absent
  std::optional<std::string> to;
};

[[nodiscard]] std::vector<FieldChange> diff_fields(const FieldMap& before, const FieldMap& after);

}  // namespace recount::incident
