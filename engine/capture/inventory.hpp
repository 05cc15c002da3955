#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include <recount/name.hpp>

namespace recount::capture {

// Which kinds a capture holds, and where.
class Inventory {
 public:
  void add(const Name& name, bool in_stream);
  void add_plural(const Name& name, const std::string& plural);
  void add_owner(const Name& child, const std::string& group, const std::string& kind);

  // Whether an audit log or a watch has the kind, in any namespace.
  [[nodiscard]] bool follows(const std::string& group, const std::string& kind) const;
  [[nodiscard]] bool holds(const std::string& group, const std::string& kind,
                           const std::string& space) const;
  // Empty if the capture has no such kind.
  [[nodiscard]] std::string kind_of(const std::string& group, const std::string& plural) const;
  // How many kinds of owner stand above this kind, one over the other.
  [[nodiscard]] int depth_of(const std::string& group, const std::string& kind) const;

 private:
  using GroupKind = std::pair<std::string, std::string>;

  std::map<GroupKind, std::set<std::string>> spaces_;
  std::set<GroupKind> followed_;
  std::map<GroupKind, std::set<GroupKind>> owners_;
  std::map<GroupKind, std::string> kinds_by_plural_;
};

}  // namespace recount::capture
