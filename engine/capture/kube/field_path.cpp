#include "engine/capture/kube/field_path.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "engine/capture/redaction/credentials.hpp"

namespace recount::capture {
namespace {

// An import searches every object, and few strings are hidden. So the search builds no path on its
// way down, and the paths that it has found grow on the way back up.
class HiddenPathFinder {
 public:
  explicit HiddenPathFinder(std::size_t limit) : limit_(limit) {}

  // NOLINTBEGIN(misc-no-recursion): the parser caps the depth
  void search(Json value) {
    if (value.is_text()) {
      if (value.text().find(hidden_marker) != std::string_view::npos) paths.emplace_back();
    } else if (value.is_object()) {
      search_members(value);
    } else if (value.is_array()) {
      search_items(value);
    }
  }

  std::vector<std::string> paths;  // each starts with '.' or '[', or is empty

 private:
  void search_members(Json object) {
    object.each_member([this](std::string_view key, Json member) {
      // The field sets of managedFields are large, and have no strings.
      if (paths.size() == limit_ || key == "fieldsV1") return;
      const std::size_t first = paths.size();
      search(member);
      if (paths.size() > first) prepend(first, append_key(" ", key).substr(1));
    });
  }

  void search_items(Json list) {
    std::optional<std::string_view> key;
    std::size_t index = 0;
    list.each_item([&](Json item) {
      const std::size_t first = paths.size();
      if (first < limit_) search(item);
      if (paths.size() > first) {
        if (!key) key = identifying_key(list.items());
        prepend(first, '[' + (key->empty() ? std::to_string(index) : item[*key].scalar()) + ']');
      }
      ++index;
    });
  }
  // NOLINTEND(misc-no-recursion)

  void prepend(std::size_t first, const std::string& step) {
    for (; first < paths.size(); ++first) paths[first].insert(0, step);
  }

  std::size_t limit_;
};

}  // namespace

std::string append_key(const std::string& path, std::string_view key) {
  const std::string name(key);
  const bool is_plain = name.find_first_of("./") == std::string::npos;
  return is_plain ? path + (path.empty() ? "" : ".") + name : path + '[' + name + ']';
}

std::string_view identifying_key(const std::vector<Json>& items) {
  std::vector<std::string_view> values(items.size());
  for (const std::string_view key : {"name", "type"}) {
    std::ranges::transform(items, values.begin(), [key](Json item) { return item[key].text(); });
    std::ranges::sort(values);
    if (std::ranges::adjacent_find(values) == values.end() && std::ranges::count(values, "") == 0)
      return key;
  }
  return "";
}

std::vector<std::string> hidden_paths(Json value, std::size_t limit) {
  if (limit == 0) return {};
  HiddenPathFinder finder(limit);
  finder.search(value);
  for (std::string& path : finder.paths) {
    if (path.starts_with('.')) path.erase(0, 1);
  }
  return std::move(finder.paths);
}

}  // namespace recount::capture
