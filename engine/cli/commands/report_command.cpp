// `recount report` writes one HTML page that shows a whole incident.

#include <algorithm>
#include <filesystem>
#include <system_error>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "engine/capture/clear_values.hpp"
#include "engine/cli/commands/live_cluster.hpp"
#include "engine/cli/commands/options.hpp"
#include "engine/cli/commands/page_file.hpp"
#include "engine/cli/commands/source.hpp"
#include "engine/cli/page/page_data.hpp"
#include "engine/cli/page/page_html.hpp"
#include "engine/cli/page/short_paths.hpp"
#include "engine/cli/render/hide_messages.hpp"
#include "engine/cli/render/text.hpp"
#include "engine/core/replay/history_reader.hpp"
#include "engine/kinds/built_in.hpp"

namespace recount::cli {
namespace {

void check_output_is_not_a_source(const Request& request) {
  for (const std::string& source : request.sources) {
    if (std::error_code missing; std::filesystem::equivalent(source, request.out, missing))
      throw UsageError(
          request.out +
          ": it is a source, and the page would overwrite it; choose another file for --out");
  }
}

std::vector<std::string> described_sources(const Request& request) {
  if (request.live_cluster) return {request.live_cluster->description()};
  return request.shared ? std::vector{request.shared->description()} : request.sources;
}

incident::ReportQuestion question_for(const Request& request, const journal::Journal& journal) {
  incident::ReportQuestion question{.range = {.until = moment_for(request, journal, request.until)},
                                    .audit = audit_question_for(request)};
  auto& [since, until] = question.range;
  since = since_for(request, journal, until);
  if (request.at) question.at = moment_for(request, journal, request.at);
  if (!question.at) return question;
  if (!request.until && question.at->is_beyond_end) until = *question.at;
  if (question.at->time > until.time || (since && question.at->time < since->time))
    throw UsageError("--at is not between --since and --until");
  return question;
}

// A page is made to be shared. So it hides the values that the journal has kept, and also the
// credentials in the messages of a host, which no import has seen.
incident::ReportAnswer answer_for(const Request& request, journal::Journal& journal,
                                  const Rules& rules, const incident::Selection& selection) {
  const std::optional<capture::ClearValues> clear = capture::clear_values_in(journal);
  const bool must_hide =
      !request.keep_values && (!clear || clear->are_kept || clear->are_of_format_1 ||
                               !core::HistoryReader::is_capture(journal));
  if (must_hide) capture::hide_values_on_reading(journal, capture::Hiding::unless_harmless, true);
  incident::ReportAnswer answer =
      incident::report(journal, rules, selection, question_for(request, journal),
                       {kinds::diagnosers(), kinds::auditors(), kinds::detailers()});
  if (must_hide) hide_messages(answer);
  // Only the paths of the observations are read from here on.
  journal.filter_attachments({});
  return answer;
}

std::vector<std::string> report_warnings(const incident::ReportAnswer& answer) {
  std::vector<std::string> warnings = answer.episodes.front().warnings;
  if (answer.rows.size() < answer.resources) {
    warnings.push_back(fmt::format(
        "the page shows {} of {} resources, preferring those involved in the incident, and then "
        "owners before their children; narrow it with -n, KIND/NAME, --since or --until",
        format_number(answer.rows.size()), format_number(answer.resources)));
  }
  const auto truncated = std::ranges::count_if(
      answer.rows, [](const incident::ReportAnswer::Row& row) { return row.history.is_truncated; });
  if (truncated > 0) {
    warnings.push_back(fmt::format(
        "the page shows only the latest changes of {}; use --until to see earlier changes",
        format_count(static_cast<std::uint64_t>(truncated), "resource")));
  }
  std::ranges::move(answer.gaps.warnings(), std::back_inserter(warnings));
  return warnings;
}

}  // namespace

Exit run_report(const Request& request) {
  check_output_is_not_a_source(request);
  const bool is_printed = is_standard_output(request.out);
  if (!is_printed) check_may_write_page(request.out);
  if (is_printed && request.is_json())
    throw UsageError(
        "--out - and -o json cannot be combined, because both write to standard output");
  const Rules rules = rules_for(request);
  const incident::Selection selection = selection_for(request);
  const auto journal = open_source(request);
  const incident::ReportAnswer answer = answer_for(request, *journal, rules, selection);
  for (const std::string& warning : report_warnings(answer)) request.warn(warning);
  const PageHeader header{.sources = described_sources(request),
                          .target = request.target,
                          .space = request.space.value_or(""),
                          .profiles = request.profiles,
                          .warnings = request.warnings};
  JsonValue data = page_data(answer, header, rules);
  std::vector<std::string> paths = request.shared ? std::vector<std::string>() : request.sources;
  paths.insert(paths.end(), request.payloads.begin(), request.payloads.end());
  ShortPaths(paths, *journal).apply(data);
  const std::string page = page_html(data);
  if (is_printed) {
    request.console.out << page;
    return Exit::answered;
  }
  write_page(request.out, page);
  if (request.is_json()) {
    print_answer(request, {{"out", request.out},
                           {"bytes", page.size()},
                           {"resources", answer.resources},
                           {"shown", answer.rows.size()}});
  } else {
    request.console.out << fmt::format("Wrote {}, {}, with {}.\n", escape_for_terminal(request.out),
                                       format_bytes(page.size()),
                                       format_count(answer.rows.size(), "resource"));
  }
  return Exit::answered;
}

}  // namespace recount::cli
