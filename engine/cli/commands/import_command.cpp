// `recount import` saves captures in a journal.

#include <fmt/core.h>

#include "engine/capture/import.hpp"
#include "engine/cli/commands/options.hpp"
#include "engine/cli/commands/source.hpp"
#include "engine/cli/render/json_output.hpp"
#include "engine/cli/render/text.hpp"

namespace recount::cli {
namespace {

capture::ImportStats import_or_suggest_merge(const Request& request, const Rules& rules,
                                             journal::Journal& journal) {
  try {
    return import_sources(request, rules, journal);
  } catch (const capture::OlderThanJournal& error) {
    if (journal.base() != Sequence::none) {
      throw UsageError(
          fmt::format("{}; that journal has been pruned, so it cannot be merged with older data. "
                      "Import only newer data, or import into a new journal",
                      error.what()));
    }
    std::string command = "recount import -f " + shell_quote(request.into);
    for (const std::string& source : request.sources) command += " -f " + shell_quote(source);
    for (const std::string& payload : request.payloads)
      command += " --payload " + shell_quote(payload);
    for (const std::string& level : request.levels) command += " --level " + shell_quote(level);
    for (const std::string& profile : request.profiles)
      command += " --rules " + shell_quote(profile);
    if (request.captured_at) command += " --captured-at " + shell_quote(*request.captured_at);
    if (request.keep_values) command += " --keep-values";
    if (request.cluster) command += " --cluster " + shell_quote(*request.cluster);
    if (request.year) command += fmt::format(" --year {}", *request.year);
    throw UsageError(
        fmt::format("{}; to merge them, run: {} --into NEW-JOURNAL", error.what(), command));
  }
}

void print_summary(const Request& request, const capture::ImportStats& stats, Sequence head) {
  std::ostream& out = request.console.out;
  const auto line = [&, width = format_number(stats.read()).size()](std::uint64_t count,
                                                                    std::string_view what) {
    out << fmt::format("  {:>{}}  {}\n", format_number(count), width, escape_for_terminal(what));
  };
  out << "Read " << format_count(stats.read(), "record") << ":\n";
  line(stats.kept, "kept");
  for (const auto& [reason, count] : stats.skipped) line(count, "skipped: " + reason);
  out << escape_for_terminal(request.into) << " now ends at @" << number(head) << ".\n";
}

}  // namespace

Exit run_import(const Request& request) {
  const Rules rules = rules_for(request);
  const auto journal = journal::Journal::open(request.into, journal::Access::write);
  const capture::ImportStats stats = import_or_suggest_merge(request, rules, *journal);
  journal->close();
  if (!request.is_json()) {
    print_summary(request, stats, journal->head());
    return Exit::answered;
  }
  JsonValue skipped = JsonValue::object();
  for (const auto& [reason, count] : stats.skipped) skipped[reason] = count;
  print_json(
      request.console,
      {{"read", stats.read()},
       {"kept", stats.kept},
       {"duplicate", skipped.value(std::string(capture::reason_duplicate), std::uint64_t{0})},
       {"skipped", skipped},
       {"warnings", stats.warnings},
       {"sequence", number(journal->head())}});
  return Exit::answered;
}

}  // namespace recount::cli
