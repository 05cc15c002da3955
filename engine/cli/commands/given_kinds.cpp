#include "engine/cli/commands/given_kinds.hpp"

#include <set>

#include <fmt/core.h>

#include "engine/capture/kube/object.hpp"
#include "engine/cli/commands/options.hpp"
#include "engine/incident/specs/kind_spec.hpp"

namespace recount::cli {

void warn_of_misnamed_kinds(const Request& request, const journal::Journal& journal) {
  if (request.kind_files.empty()) return;
  const incident::KindCatalog& catalog = kinds_for(request);
  std::set<Name> captured;
  for (const Name& name : incident::all_resource_names(journal))
    captured.insert({.group = name.group, .kind = name.kind});
  for (const incident::KindSpec* spec : request.given_kinds.all()) {
    if (captured.contains({.group = spec->group, .kind = spec->kind})) continue;
    for (const Name& kind : captured) {
      if (capture::plural_of(kind.kind) != capture::plural_of(spec->kind) ||
          catalog.find(kind) != nullptr)
        continue;
      request.warn(
          fmt::format(R"({}: the source has no {} in the group "{}", but it has {} in "{}")",
                      spec->place, spec->kind, spec->group, kind.kind, kind.group));
    }
  }
}

}  // namespace recount::cli
