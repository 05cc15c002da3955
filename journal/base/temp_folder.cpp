#include "journal/base/temp_folder.hpp"

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

#include <fmt/core.h>

#include <recount/error.hpp>

namespace recount::journal {

TempFolder::TempFolder(const std::filesystem::path& parent) {
  std::string pattern = parent / "recount-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw IoError(fmt::format("{}: cannot make a folder there: {}", parent.string(),
                              std::generic_category().message(errno)));
  }
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace recount::journal
