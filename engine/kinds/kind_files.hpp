#pragma once

// The files in engine/kinds/observed, which the build puts into the program.

#include <vector>

#include "engine/incident/specs/kind_catalog.hpp"

namespace recount::kinds {

// CMake generates the definition.
[[nodiscard]] std::vector<incident::SpecFile> built_in_kind_files();

}  // namespace recount::kinds
