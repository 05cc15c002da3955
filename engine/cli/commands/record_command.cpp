// `recount record` watches a live cluster through kubectl and writes what happens to a journal.

#include <algorithm>
#include <map>
#include <ranges>

#include <fmt/format.h>

#include <recount/error.hpp>

#include "engine/capture/kube/object.hpp"
#include "engine/capture/recorder/recorder.hpp"
#include "engine/cli/commands/options.hpp"
#include "engine/cli/render/json_output.hpp"
#include "engine/cli/render/text.hpp"
#include "engine/incident/why/kept_observations.hpp"
#include "engine/kinds/built_in.hpp"

namespace recount::cli {
namespace {

using capture::ServedKind;
using KindsByName = std::map<std::string, ServedKind>;  // keyed by qualified plural

KindsByName default_kinds(const std::vector<ServedKind>& served,
                          const capture::AdapterRegistry& adapters, bool is_one_namespace) {
  KindsByName defaults;
  for (const ServedKind& kind : served) {
    if ((kind.is_namespaced || !is_one_namespace) &&
        kinds::is_recorded_by_default(kind.name(), adapters)) {
      defaults.emplace(kind.qualified_plural(), kind);
    }
  }
  return defaults;
}

// Resolves a word as kubectl does: first as any spelling of a kind, and otherwise as a category
// such as "all". A kind in the core group wins over other kinds of the same name.
KindsByName kinds_matching(const std::string& word, const std::vector<ServedKind>& served) {
  if (word.find('/') != std::string::npos)
    throw UsageError(
        fmt::format("\"{}\": only whole kinds can be recorded; leave out the name", word));
  KindsByName found;
  KindsByName of_category;
  std::set<std::string> plurals;
  for (const ServedKind& kind : served) {
    const Name name = kind.name();
    std::vector<incident::ShortName> forms{{kind.plural, name.group, name.kind}};
    for (const std::string& form : kind.short_names) forms.push_back({form, name.group, name.kind});
    if (word != "all" && incident::Selection(word, std::nullopt, forms).includes(name)) {
      if (name.group.empty()) return {{kind.qualified_plural(), kind}};
      found.emplace(kind.qualified_plural(), kind);
    }
    if (std::ranges::count(kind.categories, word) > 0)
      of_category.emplace(kind.qualified_plural(), kind);
    plurals.insert(word.find('.') == std::string::npos ? kind.plural : kind.qualified_plural());
  }
  if (found.size() > 1) {
    throw UsageError(fmt::format("\"{}\" is ambiguous; write {}", word,
                                 fmt::join(found | std::views::keys, " or ")));
  }
  if (found.empty() && of_category.empty()) {
    throw UsageError(fmt::format("the cluster has no kind \"{}\" that can be watched{}", word,
                                 incident::nearest_match_hint(capture::lower_case(word), plurals)));
  }
  return found.empty() ? of_category : found;
}

std::vector<ServedKind> kinds_for(const Request& request, const capture::Kubectl& kubectl,
                                  const capture::AdapterRegistry& adapters) {
  const std::vector<ServedKind> served = kubectl.served_kinds();
  KindsByName chosen;
  if (request.kinds.empty()) chosen = default_kinds(served, adapters, !kubectl.space().empty());
  for (const std::string& word : request.kinds) chosen.merge(kinds_matching(word, served));
  const auto kinds = chosen | std::views::values;
  return {kinds.begin(), kinds.end()};
}

}  // namespace

Exit run_record(const Request& request) {
  const Console& console = request.console;
  const Retention retention{.age = parse_duration_option("--keep-for", request.keep_for),
                            .bytes = request.keep_size};
  const capture::AdapterRegistry adapters = kinds::built_in_adapters();
  const capture::Kubectl kubectl({request.context, request.kubeconfig, request.space});
  const capture::RecordOptions options{
      .kinds = kinds_for(request, kubectl, adapters),
      .may_skip_forbidden = request.kinds.empty(),
      .retention = retention,
      .kept_observations = incident::kept_observations(rules_for(request), kinds::diagnosers()),
      .hiding = hiding_for(request),
      .should_continue = [&] { return console.wait({}); },
      .inform =
          [&](const std::string& message) { console.err << escape_for_terminal(message) << '\n'; },
      .warn = [&](const std::string& warning) { warn(console, warning); }};

  const auto journal = journal::Journal::open(request.into, journal::Access::write);
  const std::set<std::string> recorded_kinds =
      capture::record(kubectl, options, adapters, rules_for(request), *journal);
  journal->close();
  if (request.is_json()) {
    print_json(console, {{"kinds", recorded_kinds}, {"sequence", number(journal->head())}});
  } else if (recorded_kinds.empty()) {
    console.out << "Stopped before anything was recorded.\n";
  } else {
    console.out << escape_for_terminal(request.into) << " now ends at @" << number(journal->head())
                << ".\n";
  }
  return Exit::answered;
}

}  // namespace recount::cli
