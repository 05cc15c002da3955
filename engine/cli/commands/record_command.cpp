// `recount record` reads a live cluster through kubectl, and writes what it holds or what happens
// in it to a journal.

#include <fmt/core.h>

#include "engine/capture/recorder/discoverer.hpp"
#include "engine/capture/recorder/list_cluster.hpp"
#include "engine/capture/recorder/recorder.hpp"
#include "engine/cli/commands/kind_choice.hpp"
#include "engine/cli/commands/live_cluster.hpp"
#include "engine/cli/commands/options.hpp"
#include "engine/cli/render/json_output.hpp"
#include "engine/cli/render/text.hpp"
#include "engine/incident/why/kept_observations.hpp"
#include "engine/kinds/built_in.hpp"

namespace recount::cli {
namespace {

// Both functions return the qualified plurals of the kinds that they have recorded.

std::set<std::string> record_once(const Request& request, const capture::ClusterAccess& access,
                                  const capture::Discovery& discovery,
                                  const capture::KindChoice& choice,
                                  capture::Recording& recording) {
  capture::ClusterLists lists = capture::list_cluster(access, discovery, choice);
  std::set<std::string> kinds;
  for (const capture::KindList& list : lists.lists) kinds.insert(list.kind.qualified_plural());
  for (const capture::UnlistedKind& kind : lists.unlisted)
    request.warn(fmt::format("{} cannot be listed: {}", kind.label, kind.failure.message));
  capture::write_cluster_lists(std::move(lists), recording);
  for (const std::string& warning : recording.stats().warnings) request.warn(warning);
  return kinds;
}

std::set<std::string> record_until_stopped(const Request& request,
                                           const capture::ClusterAccess& access,
                                           const capture::Discovery& discovery,
                                           const capture::KindChoice& choice,
                                           capture::Recording& recording) {
  const Console& console = request.console;
  const capture::RecordOptions options{
      .discovery = discovery,
      .choice = choice,
      .should_continue = [&] { return console.wait({}); },
      .inform =
          [&](const std::string& message) { console.err << escape_for_terminal(message) << '\n'; },
      .warn = [&](const std::string& warning) { warn(console, warning); }};
  return capture::record(access, options, recording);
}

capture::KindChoice kind_choice_for(const Request& request, const capture::Discovery& discovery) {
  if (!request.kinds.empty()) return named_kinds(request.kinds, discovery);
  return request.is_once ? kinds_to_list(kinds_for(request), "")
                         : kinds_to_watch(kinds_for(request), !request.space.value_or("").empty());
}

}  // namespace

Exit run_record(const Request& request) {
  const Console& console = request.console;
  const Retention retention{.age = parse_duration_option("--keep-for", request.keep_for),
                            .bytes = request.keep_size};
  const Rules rules = rules_for(request);
  const incident::KindCatalog& catalog = kinds_for(request);
  const capture::AdapterRegistry adapters = kinds::built_in_adapters();
  const capture::Kubectl kubectl(kubectl_options(request, !request.is_once));
  // A script may take the recorder's first line for the sign that it has started.
  if (request.is_once) announce_cluster(request, kubectl);
  const capture::Discovery discovery = capture::discover(kubectl);
  const capture::KindChoice choice = kind_choice_for(request, discovery);
  const capture::ClusterAccess access{&kubectl, &adapters, hiding_for(request)};

  const auto journal = journal::Journal::open(request.into, journal::Access::write);
  std::set<std::string> recorded_kinds;
  {
    capture::Recording recording(
        *journal, access, rules,
        {.source = request.is_once ? capture::CaptureType::dump : capture::CaptureType::watch,
         .retention = retention,
         .kept_observations = incident::kept_observations(rules, kinds::diagnosers(), catalog)});
    recorded_kinds = (request.is_once ? record_once : record_until_stopped)(
        request, access, discovery, choice, recording);
  }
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
