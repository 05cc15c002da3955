#pragma once

// The set of described kinds that a question works with.

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <recount/name.hpp>

namespace recount::incident {

struct KindSpec;

// YAML text that describes any number of kinds, one in each document.
struct SpecFile {
  std::string name;  // what an error message calls the file
  std::string yaml;
};

// A catalog never changes, and its copies share their specs, so it is cheap to copy. A pointer to a
// spec is valid while any copy exists.
class KindCatalog {
 public:
  KindCatalog() = default;
  explicit KindCatalog(KindSpec only_kind);

  // Returns this catalog with the kinds of `files`, which replace its own specs of those kinds.
  // Throws UsageError, with the file and the line, if a file has a mistake or if the files describe
  // a kind twice.
  [[nodiscard]] KindCatalog with(std::span<const SpecFile> files) const;

  // Both return null if the kind has no spec.
  [[nodiscard]] const KindSpec* find(std::string_view group, std::string_view kind) const;
  [[nodiscard]] const KindSpec* find(const Name& name) const { return find(name.group, name.kind); }
  // The specs of this kind in any group.
  [[nodiscard]] std::span<const KindSpec* const> in_any_group(std::string_view kind) const;
  // In order of kind, and then of group.
  [[nodiscard]] std::span<const KindSpec* const> all() const;

 private:
  struct Contents;

  std::shared_ptr<const Contents> contents_;
};

}  // namespace recount::incident
