#include "engine/cli/commands/kind_choice.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include <recount/error.hpp>

#include "engine/capture/kube/object.hpp"
#include "engine/incident/specs/kind_spec.hpp"
#include "engine/incident/text/nearest_match.hpp"
#include "engine/kinds/built_in.hpp"

namespace recount::cli {
namespace {

using capture::ServedKind;

// Crossplane's categories, and Cluster API's.
constexpr auto listed_categories =
    std::to_array<std::string_view>({"claim", "composite", "managed", "crossplane", "cluster-api"});

bool has_category(const ServedKind& kind, const auto& categories) {
  return std::ranges::find_first_of(kind.categories, categories) != kind.categories.end();
}

bool is_any_group(const std::string& /*group*/) { return true; }

// Whether the word is any spelling of the kind, as kubectl knows them.
bool is_spelling_of(const std::string& word, const ServedKind& kind) {
  const Name name = kind.name();
  const incident::KindCatalog spellings({.group = name.group,
                                         .kind = name.kind,
                                         .plural = kind.plural,
                                         .short_names = kind.short_names});
  return word != "all" && incident::Selection(word, std::nullopt, spellings).includes(name);
}

// What the KIND arguments of `record` stand for.
struct NamedKinds {
  std::set<std::string> plurals;  // qualified
  std::set<std::string> categories;
  std::set<std::string> in_broken_groups;  // words that cannot be resolved until their group is up

  // Resolves a word as kubectl does: first as a kind, and otherwise as a category such as "all". A
  // kind in the core group wins over other kinds of the same name.
  void add(const std::string& word, const capture::Discovery& discovery) {
    if (word.find('/') != std::string::npos)
      throw UsageError(
          fmt::format("\"{}\": only whole kinds can be recorded; leave out the name", word));
    std::set<std::string> found;
    for (const ServedKind& kind : discovery.kinds) {
      if (!is_spelling_of(word, kind)) continue;
      if (kind.name().group.empty()) found.clear();
      found.insert(kind.qualified_plural());
      if (kind.name().group.empty()) break;
    }
    if (found.size() > 1)
      throw UsageError(
          fmt::format("\"{}\" is ambiguous; write {}", word, fmt::join(found, " or ")));
    if (found.empty()) return add_other(word, discovery);
    plurals.merge(found);
  }

  void add_other(const std::string& word, const capture::Discovery& discovery) {
    const auto has_word = [&](const auto& all) { return std::ranges::count(all, word) > 0; };
    if (has_word(listed_categories) ||
        std::ranges::any_of(discovery.kinds, has_word, &ServedKind::categories)) {
      categories.insert(word);
    } else if (discovery.broken_groups.contains(group_in(word))) {
      in_broken_groups.insert(word);
    } else {
      std::set<std::string> known;
      for (const ServedKind& kind : discovery.kinds)
        known.insert(group_in(word).empty() ? kind.plural : kind.qualified_plural());
      throw UsageError(fmt::format("the cluster has no kind \"{}\" that can be watched{}", word,
                                   incident::nearest_match_hint(capture::lower_case(word), known)));
    }
  }

  static std::string group_in(const std::string& word) {
    const std::size_t dot = word.find('.');
    return dot == std::string::npos ? "" : capture::lower_case(word.substr(dot + 1));
  }
};

}  // namespace

capture::KindChoice kinds_to_list(const incident::KindCatalog& catalog, const std::string& target) {
  const auto includes = [word = target.substr(0, target.find('/')),
                         is_watched =
                             kinds_to_watch(catalog, false).includes](const ServedKind& kind) {
    const std::string plural = kind.qualified_plural();
    // The core Events are the same objects as those of events.k8s.io.
    if (plural == "secrets" || plural == "events.events.k8s.io") return false;
    return is_watched(kind) || has_category(kind, listed_categories) ||
           (!word.empty() && is_spelling_of(word, kind));
  };
  return {.includes = includes, .may_include_group = is_any_group};
}

capture::KindChoice kinds_to_watch(const incident::KindCatalog& catalog, bool is_one_namespace) {
  const auto includes = [catalog, is_one_namespace,
                         adapters = kinds::built_in_adapters()](const ServedKind& kind) {
    // Not even a user's spec makes recount read Secrets.
    if (kind.qualified_plural() == "secrets" || (is_one_namespace && !kind.is_namespaced))
      return false;
    const incident::KindSpec* spec = catalog.find(kind.name());
    return spec != nullptr ? spec->is_collected
                           : kinds::derives_status(adapters.adapter_for(kind.name()).machine->name);
  };
  return {.includes = includes, .may_include_group = is_any_group};
}

capture::KindChoice named_kinds(std::span<const std::string> words,
                                const capture::Discovery& discovery) {
  NamedKinds named;
  for (const std::string& word : words) named.add(word, discovery);
  const auto includes = [named](const ServedKind& kind) {
    return named.plurals.contains(kind.qualified_plural()) ||
           has_category(kind, named.categories) ||
           std::ranges::any_of(named.in_broken_groups,
                               [&](const std::string& word) { return is_spelling_of(word, kind); });
  };
  const auto may_include_group = [named](const std::string& group) {
    return !named.categories.empty() ||
           std::ranges::count(named.in_broken_groups, group, &NamedKinds::group_in) > 0;
  };
  return {.includes = includes, .may_include_group = may_include_group, .is_explicit = true};
}

}  // namespace recount::cli
