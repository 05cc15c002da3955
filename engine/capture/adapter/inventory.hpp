#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include <recount/name.hpp>

#include "engine/capture/kube/observation.hpp"
#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// Something that one object says, and that the reading of another needs. It must hardly ever
// change, since only that of the object's last version is kept.
struct Fact {
  Name subject;
  std::string key;
  std::string value;
};

// Which kinds a capture holds, where, and how they are related.
class Inventory {
 public:
  // How a kind is known to be of a category.
  enum class CategoryBasis : std::uint8_t { definition, shape };

  // What it shows to any kind's reading. Without its body, that leaves out its owner.
  void add(const Observation& observation, Json body);
  // An empty namespace stands for all.
  void add_full_listing(const Name& kind, const std::string& space);
  void add_reference(const Name& parent, const Name& child);
  void add_category(const Name& name, const std::string& category, CategoryBasis basis);
  void add_dependant(const Name& parent, const Name& child, bool shows_creation);
  void add_alias(const Name& name, const Name& alias);
  void add_fact(Fact fact, const std::string& version);
  void add_uid(const Name& name, const std::string& uid) { uids_.try_emplace(name, uid); }

  [[nodiscard]] bool has_category(const Name& name, const std::string& category,
                                  CategoryBasis basis) const;
  // Those that name it as a child, at any time.
  [[nodiscard]] std::set<Name> referrers(const Name& child) const;
  // Those that have it as an alias at any time, or else the name itself.
  [[nodiscard]] std::set<Name> resolve_alias(const Name& name) const;
  [[nodiscard]] std::optional<std::string> fact(const Name& subject, const std::string& key) const;
  // Those that name it as their parent at any time, and whether the capture shows their creation.
  [[nodiscard]] std::map<Name, bool> dependants(const Name& parent) const;
  // Those that a log or the user tells of.
  [[nodiscard]] const std::set<Name>& log_targets() const { return log_targets_; }
  // Of one that can be told things. Empty if the capture does not show the object.
  [[nodiscard]] std::string uid_of(const Name& name) const;
  // Whether an audit log or a watch has the kind, in any namespace.
  [[nodiscard]] bool has_change_stream(const std::string& group, const std::string& kind) const;
  // Whether a dump or a watch has, since these also show the objects that do not change.
  [[nodiscard]] bool is_listed(const std::string& group, const std::string& kind) const;
  [[nodiscard]] bool has_objects(const std::string& group, const std::string& kind,
                                 const std::string& space) const;
  // Whether a recorder has listed all that there are, even if that is none.
  [[nodiscard]] bool is_fully_listed(const std::string& group, const std::string& kind,
                                     const std::string& space) const;
  // Empty if the capture has no such kind.
  [[nodiscard]] std::string kind_of(const std::string& group, const std::string& plural) const;
  // How many kinds of owner stand above this kind, one over the other.
  [[nodiscard]] int owner_depth(const std::string& group, const std::string& kind) const;

 private:
  using GroupKind = std::pair<std::string, std::string>;
  struct VersionedValue {
    std::string version;
    std::string value;
  };

  void add_kind(const Name& name, Source source);
  void add_owner(const Name& child, const std::string& group, const std::string& kind);

  std::map<GroupKind, std::set<std::string>> namespaces_;
  std::set<Name> fully_listed_;
  std::set<GroupKind> streamed_;
  std::set<GroupKind> listed_;
  std::map<GroupKind, std::set<GroupKind>> owners_;
  std::map<Name, std::set<Name>> referrers_;
  std::map<Name, std::map<Name, bool>> dependants_;
  std::map<Name, std::set<Name>> by_alias_;
  std::map<std::pair<Name, std::string>, VersionedValue> facts_;
  std::set<Name> log_targets_;
  std::map<Name, std::string> uids_;
  std::set<std::tuple<std::string, std::string, std::string, CategoryBasis>> categories_;
  std::map<GroupKind, std::string> kinds_by_plural_;
};

}  // namespace recount::capture
