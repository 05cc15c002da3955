#pragma once

// Parses a KIND/NAME argument as kubectl would, and matches resources against it.

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include <recount/name.hpp>

#include "engine/incident/specs/kind_catalog.hpp"
#include "journal/journal.hpp"

namespace recount::incident {

// The resources that a question is about, and the kinds that it knows.
class Selection {
 public:
  // `target` is empty, "all", "KIND" or "KIND/NAME". KIND may be singular, plural or a short name,
  // in any letter case. It may end in ".group", or in ".core" for the core group. Throws
  // UsageError if `target` has none of these forms.
  Selection(std::string_view target, std::optional<std::string> space, KindCatalog kinds);

  [[nodiscard]] const KindCatalog& kinds() const { return kinds_; }
  [[nodiscard]] bool includes(const Name& name) const;
  // Whether it may include resources of the same kind and namespace as `name`.
  [[nodiscard]] bool includes_scope(const Name& name) const;
  [[nodiscard]] bool is_everything() const { return kind_.empty() && !space_; }
  [[nodiscard]] bool has_name() const { return !name_.empty(); }

  // Throws UsageError, listing the candidates, if the selection matches several kinds in `names`.
  // One name of each kind and namespace is enough.
  void check_unambiguous(const std::set<Name>& names) const;
  // Throws UsageError, suggesting the nearest match, if the selected kind or name is not in
  // `names`. A kind that has a spec always counts as known. The message says so if the
  // journal has been pruned, if the kind could not be listed, or if the kind or the namespace was
  // not recorded.
  void check_known(const std::set<Name>& names, const journal::Journal& journal) const;
  // Explains, if it can, why a selection that passed `check_known` matches nothing at some moment.
  [[nodiscard]] std::optional<std::string> empty_result_hint(const std::set<Name>& names) const;

 private:
  [[nodiscard]] bool includes_kind(std::string_view group, std::string_view kind) const;
  // The warning for the selected kind, if the journal ends with that kind unlisted.
  [[nodiscard]] std::optional<std::string> why_unlisted(const journal::Journal& journal) const;
  // Throws UsageError if the journal is a recording that left out the selected namespace or kind.
  void check_recorded(const std::set<Name>& names, const journal::Journal& journal,
                      bool is_described) const;

  std::string kind_;  // in lower case
  std::optional<std::string> group_;
  std::string name_;
  std::optional<std::string> space_;
  KindCatalog kinds_;
};

// The name of every resource that the journal has had since its base.
[[nodiscard]] std::set<Name> all_resource_names(const journal::Journal& journal);
// Those of them that the selection includes.
[[nodiscard]] std::set<Name> resource_names(const journal::Journal& journal,
                                            const Selection& selection);

// Adds the name unless the last name in the set is of the same kind and namespace. Given names in
// order, this collects what `check_unambiguous` needs.
void add_sample(std::set<Name>& samples, const Name& name);

}  // namespace recount::incident
