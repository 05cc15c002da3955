#pragma once

// Chooses which of a live cluster's kinds to read.

#include <span>
#include <string>

#include "engine/capture/recorder/discovery.hpp"
#include "engine/incident/specs/kind_catalog.hpp"

namespace recount::cli {

// The kinds that an answer can use, and those that `target`, the KIND[/NAME] argument, selects.
// Secrets are never among them.
[[nodiscard]] capture::KindChoice kinds_to_list(const incident::KindCatalog& catalog,
                                                const std::string& target);

// The kinds that the recorder watches by default: those of the catalog, and those that have a
// machine. Each needs a process and a connection, so the categories of `kinds_to_list`, which can
// hold hundreds of kinds, are left out.
[[nodiscard]] capture::KindChoice kinds_to_watch(const incident::KindCatalog& catalog,
                                                 bool is_one_namespace);

// The kinds and categories that the user named. Throws UsageError if a word is ambiguous, or names
// nothing that the cluster has or may get.
[[nodiscard]] capture::KindChoice named_kinds(std::span<const std::string> words,
                                              const capture::Discovery& discovery);

}  // namespace recount::cli
