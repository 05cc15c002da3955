#pragma once

// Shortens the paths in a page, so that it does not show where its author keeps files.

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/cli/render/json_output.hpp"
#include "journal/journal.hpp"

namespace recount::cli {

// Names each file by its path relative to its source. If two files would get the same name, their
// names include as many of the folders above as tell them apart, or else a number. A name never
// includes a home folder, or anything above it.
class ShortPaths {
 public:
  // `sources` are the paths on the command line, and `journal` is what was read from them.
  ShortPaths(const std::vector<std::string>& sources, const journal::Journal& journal);

  // Replaces the paths in the data of a page.
  void apply(JsonValue& data) const;

 private:
  void add_files_of(const journal::Journal& journal, std::map<std::string, std::size_t>& starts);
  void name_files(std::map<std::string, std::size_t> starts);
  void shorten(JsonValue& value, bool is_warning) const;
  [[nodiscard]] std::string shorten_warning(const std::string& text) const;

  std::map<std::string, std::string> names_;  // by path
  std::set<std::string> folders_;             // the folders that names are relative to
};

}  // namespace recount::cli
