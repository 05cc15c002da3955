#include "engine/cli/commands/commands.hpp"

#include "engine/cli/render/text.hpp"

namespace recount::cli {

void Request::warn(const std::string& warning) const {
  cli::warn(console, warnings.emplace_back(warning));
}

}  // namespace recount::cli
