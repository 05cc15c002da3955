#include "engine/incident/specs/kind_catalog.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "engine/incident/specs/kind_spec.hpp"
#include "engine/incident/specs/spec_parser.hpp"

namespace recount::incident {

struct KindCatalog::Contents {
  // The key is the kind and the group.
  using Specs = std::map<std::pair<std::string, std::string>, std::shared_ptr<const KindSpec>>;

  explicit Contents(Specs all) : specs(std::move(all)) {
    for (const auto& spec : specs | std::views::values) sorted.push_back(spec.get());
  }

  Specs specs;
  std::vector<const KindSpec*> sorted;
};

KindCatalog::KindCatalog(KindSpec only_kind) {
  const auto spec = std::make_shared<const KindSpec>(std::move(only_kind));
  contents_ = std::make_shared<const Contents>(Contents::Specs{{{spec->kind, spec->group}, spec}});
}

KindCatalog KindCatalog::with(std::span<const SpecFile> files) const {
  if (files.empty()) return *this;
  Contents::Specs specs;
  for (const SpecFile& file : files) {
    for (KindSpec& parsed : parse_specs(file)) {
      const auto spec = std::make_shared<const KindSpec>(std::move(parsed));
      const auto [entry, is_new] = specs.try_emplace({spec->kind, spec->group}, spec);
      if (!is_new) {
        throw UsageError(fmt::format("{}: {} is already described at {}", spec->place, spec->kind,
                                     entry->second->place));
      }
    }
  }
  if (contents_) specs.insert(contents_->specs.begin(), contents_->specs.end());
  KindCatalog catalog;
  catalog.contents_ = std::make_shared<const Contents>(std::move(specs));
  return catalog;
}

const KindSpec* KindCatalog::find(std::string_view group, std::string_view kind) const {
  const auto specs = in_any_group(kind);
  const auto found = std::ranges::find(specs, group, &KindSpec::group);
  return found != specs.end() ? *found : nullptr;
}

std::span<const KindSpec* const> KindCatalog::in_any_group(std::string_view kind) const {
  const auto specs = all();
  const auto found = std::ranges::equal_range(
      specs, kind, {}, [](const KindSpec* spec) { return std::string_view(spec->kind); });
  return {found.begin(), found.end()};
}

std::span<const KindSpec* const> KindCatalog::all() const {
  if (!contents_) return {};
  return contents_->sorted;
}

}  // namespace recount::incident
