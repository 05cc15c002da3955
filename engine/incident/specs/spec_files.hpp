#pragma once

// Reads the files in which a user describes kinds.

#include <string>
#include <vector>

#include "engine/incident/specs/kind_catalog.hpp"

namespace recount::incident {

// Reads each file, and the .yaml and .yml files directly in each folder, apart from those whose
// names start with a dot. A file that is named twice is read once. Throws UsageError if a file or a
// folder cannot be read.
[[nodiscard]] std::vector<SpecFile> read_spec_files(const std::vector<std::string>& paths);

}  // namespace recount::incident
