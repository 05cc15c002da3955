#include "engine/cli/page/short_paths.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <ranges>
#include <string_view>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include <recount/detail/codec.hpp>

#include "engine/capture/kube/bundle.hpp"
#include "engine/capture/kube/observation.hpp"

namespace recount::cli {
namespace {

// The length of the part of the path that ends with a home folder, or 0 if there is no such part.
// The journal may come from another machine, so this goes by the usual names as well as by HOME.
std::size_t end_of_home(const std::string& path) {
  // Within a bundle, "home" is the name of a namespace.
  const std::string outer = '/' + capture::bundle_root(path).value_or(path) + '/';
  std::size_t end = 0;
  for (const std::string_view homes : {"/home/", "/Users/"}) {
    const std::size_t at = outer.rfind(homes);
    if (at != std::string::npos && at + homes.size() < outer.size())
      end = std::max(end, outer.find('/', at + homes.size()));
  }
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment
  for (const char* home : {"/root", static_cast<const char*>(std::getenv("HOME"))}) {
    if (home == nullptr) continue;
    const std::string folder = (std::filesystem::path(home) / "").string();
    if (folder.size() > 1 && (path + '/').starts_with(folder)) end = std::max(end, folder.size());
  }
  return std::min(end, path.size());
}

// Where the component that ends at or includes `end - 1` starts.
std::size_t start_of_component(const std::string& path, std::size_t end) {
  const std::size_t last = end == 0 ? std::string::npos : path.find_last_not_of('/', end - 1);
  return last == std::string::npos ? 0 : path.rfind('/', last) + 1;
}

// The earliest position at which the name of the file may start.
std::size_t earliest_start(const std::string& path) {
  // A file that is directly in a folder named "home" is not a home folder.
  std::size_t end = end_of_home(path);
  if (end == path.size() && std::filesystem::path(path).has_extension()) {
    if (std::error_code missing; !std::filesystem::is_directory(path, missing))
      end = start_of_component(path, end);
  }
  return std::min(path.find_first_not_of('/', end), path.size());
}

}  // namespace

ShortPaths::ShortPaths(const std::vector<std::string>& sources, const journal::Journal& journal) {
  std::map<std::string, std::size_t> starts;
  for (const std::string& source : sources) {
    const std::size_t start = starts[source] = start_of_component(source, source.size());
    std::error_code missing;
    // An archive is a folder too.
    folders_.insert((std::filesystem::path(source) / "").string());
    if (!std::filesystem::is_directory(source, missing)) folders_.insert(source.substr(0, start));
  }
  add_files_of(journal, starts);
  folders_.erase("");
  name_files(std::move(starts));
}

void ShortPaths::add_files_of(const journal::Journal& journal,
                              std::map<std::string, std::size_t>& starts) {
  std::set<std::string> of_unknown_source;
  journal.read_attachments(Sequence::none, [&](Sequence /*sequence*/, std::string_view bytes) {
    auto observation = decode<capture::Observation>(bytes);
    const std::string& file = observation.file;
    if (!observation.folder_length) {
      of_unknown_source.insert(std::move(observation.file));
    } else if (starts.try_emplace(file, *observation.folder_length).second) {
      folders_.insert(file.substr(0, *observation.folder_length));
    }
    return true;
  });
  // Release 1.0 did not store the source of a file.
  for (const std::string& file : of_unknown_source) {
    const std::optional<std::string> bundle = capture::bundle_root(file);
    starts.try_emplace(file, bundle ? bundle->size() : start_of_component(file, file.size()));
  }
  starts.erase("");
}

// `starts` gives the position in each path at which its name starts, unless that name is ambiguous.
void ShortPaths::name_files(std::map<std::string, std::size_t> starts) {
  for (auto& [path, start] : starts) start = std::clamp(start, earliest_start(path), path.size());
  std::map<std::string, std::vector<std::string>> by_name;
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    by_name.clear();
    for (const auto& [path, start] : starts) by_name[path.substr(start)].push_back(path);
    for (const std::vector<std::string>& paths : by_name | std::views::values) {
      if (paths.size() == 1) continue;
      for (const std::string& path : paths) {
        std::size_t& start = starts.at(path);
        const std::size_t earlier = std::max(start_of_component(path, start), earliest_start(path));
        has_grown |= std::exchange(start, earlier) != earlier;
      }
    }
  }
  for (const auto& [name, paths] : by_name) {
    for (std::size_t count = 0; const std::string& path : paths) {
      names_[path] = name.empty() ? "~" : name;
      if (paths.size() > 1) names_[path] += fmt::format(" ({})", ++count);
    }
  }
}

void ShortPaths::apply(JsonValue& data) const { shorten(data, false); }

// Elsewhere than in a warning, a path within a text may be part of a message from the cluster. It
// is then replaced only if it is the path of a captured file, followed by a line number.
// NOLINTNEXTLINE(misc-no-recursion): the page's data has a fixed depth
void ShortPaths::shorten(JsonValue& value, bool is_warning) const {
  if (value.is_array()) {
    for (JsonValue& item : value) shorten(item, is_warning);
  } else if (value.is_object()) {
    for (const auto& member : value.items()) {
      const std::string& key = member.key();
      if (key != "fields")
        shorten(member.value(), key == "warnings" || key == "limits" || key == "gapWarnings");
    }
  } else if (value.is_string()) {
    auto& text = value.get_ref<std::string&>();
    if (const auto found = names_.find(text); found != names_.end()) {
      text = found->second;
    } else if (is_warning) {
      text = shorten_warning(text);
    } else if (const std::size_t colon = text.rfind(':');
               colon != std::string::npos && text.find('/') < colon) {
      for (std::size_t at = text.find(' '); at < colon; at = text.find(' ', at + 1)) {
        const auto cited = names_.find(text.substr(at + 1, colon - at - 1));
        if (cited == names_.end()) continue;
        text.replace(at + 1, cited->first.size(), cited->second);
        break;
      }
    }
  }
}

// A warning may also name a file from which nothing was read.
std::string ShortPaths::shorten_warning(const std::string& text) const {
  constexpr std::string_view delimiters = " \"'`(),;:";
  std::string result;
  for (std::string_view rest = text; !rest.empty();) {
    const auto is_next = [&](const std::string& path) {
      return rest.starts_with(path) &&
             (rest.size() == path.size() || rest[path.size()] == '.' ||
              delimiters.find(rest[path.size()]) != std::string_view::npos);
    };
    // Both are sorted, so the last match is the longest.
    const auto files = names_ | std::views::keys | std::views::reverse;
    if (const auto file = std::ranges::find_if(files, is_next); file != files.end()) {
      result += names_.at(*file);
      rest.remove_prefix((*file).size());
      continue;
    }
    const auto folder = std::find_if(folders_.rbegin(), folders_.rend(),
                                     [&](const auto& path) { return rest.starts_with(path); });
    const std::size_t known = folder != folders_.rend() ? folder->size() : 0;
    // The path of an unknown file may contain spaces. It ends at the colon before its line or
    // cause.
    const bool is_path = known > 0 || rest.starts_with('/') || rest.starts_with("../");
    const std::string word(
        rest.substr(0, rest.find_first_of(is_path ? delimiters.substr(1) : delimiters, known)));
    const std::size_t start = known > 0 || !is_path ? known : start_of_component(word, word.size());
    result += word.substr(is_path ? std::max(start, earliest_start(word)) : 0);
    result += rest.substr(word.size(), 1);
    rest.remove_prefix(std::min(rest.size(), word.size() + 1));
  }
  return result;
}

}  // namespace recount::cli
