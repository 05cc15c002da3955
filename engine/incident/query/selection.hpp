#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include <recount/name.hpp>

#include "journal/journal.hpp"

namespace recount::incident {

// kubectl's abbreviation of a kind.
struct ShortName {
  std::string_view name;
  std::string_view group;
  std::string_view kind;
};

// The resources that a question is about.
class Selection {
 public:
  // `target` is empty, "all", "KIND" or "KIND/NAME". KIND is singular, plural or short, in any
  // letter case, and may end in ".group", or in ".core" for none.
  Selection(std::string_view target, std::optional<std::string> space,
            std::span<const ShortName> short_names);

  [[nodiscard]] bool includes(const Name& name) const;
  [[nodiscard]] bool is_everything() const { return kind_.empty() && !space_; }
  [[nodiscard]] bool has_name() const { return !name_.empty(); }

  // Throws UsageError, with the candidates, if it includes several kinds among those names.
  void check_unambiguous(const std::set<Name>& names) const;
  // Throws UsageError, with the nearest, if the kind or the name is not among them. A kind that has
  // a short name is always known. `base` is the journal's.
  void check_known(const std::set<Name>& names, Sequence base) const;
  // A hint, for a selection that is known but matches nothing at some moment.
  [[nodiscard]] std::optional<std::string> empty_result_hint(const std::set<Name>& names) const;

 private:
  [[nodiscard]] bool includes_kind(std::string_view group, std::string_view kind) const;

  std::string kind_;  // in lower case
  std::optional<std::string> group_;
  std::string name_;
  std::optional<std::string> space_;
  std::span<const ShortName> short_names_;
};

// "; the nearest is pod", or nothing if there is no choice.
[[nodiscard]] std::string nearest_match_hint(std::string_view wanted,
                                             const std::set<std::string>& choices);

// The name of every resource that the journal has had since its base.
[[nodiscard]] std::set<Name> all_resource_names(const journal::Journal& journal);

}  // namespace recount::incident
