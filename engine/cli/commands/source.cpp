#include "engine/cli/commands/source.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "engine/capture/import.hpp"
#include "engine/capture/io/archived_journal.hpp"
#include "engine/cli/render/progress_bar.hpp"
#include "engine/cli/render/text.hpp"
#include "engine/kinds/built_in.hpp"

namespace recount::cli {
namespace {

Rules default_rules(const Request& request) {
  Rules rules = kinds::built_in_adapters().rules();
  for (const Definition* machine : request.host_rules.machines()) rules.add(*machine);
  return rules;
}

std::optional<Time> capture_time(const Request& request) {
  if (!request.captured_at) return std::nullopt;
  if (const std::optional<Time> time = parse_time(*request.captured_at)) return time;
  throw UsageError(fmt::format("--captured-at: \"{}\" is not a time such as 2026-01-31T10:00:05Z",
                               *request.captured_at));
}

kinds::UserInputs user_inputs_for(const Request& request) {
  return {.payload_folders = request.payloads, .run_levels = request.levels};
}

}  // namespace

Rules rules_for(const Request& request) {
  if (request.recorded) return {};
  Rules rules = default_rules(request);
  for (const std::string& profile : request.profiles) rules.choose(profile);
  return rules;
}

incident::Selection selection_for(const Request& request) {
  return {request.target, request.space, kinds::short_names()};
}

incident::AuditQuestion audit_question_for(const Request& request) {
  return {.settle = duration_of("--settle", request.settle), .is_complete = request.is_complete};
}

std::optional<Duration> duration_of(std::string_view flag, const std::optional<std::string>& text) {
  if (!text) return std::nullopt;
  if (const std::optional<Duration> duration = incident::parse_duration(*text)) return duration;
  throw UsageError(
      fmt::format("{}: \"{}\" is not a duration such as 500ms, 10s or 5m", flag, *text));
}

capture::ImportStats import_sources(const Request& request, const Rules& rules,
                                    journal::Journal& journal) {
  capture::ImportStats tally;
  {
    ProgressBar bar(request.console);
    tally = capture::import({.sources = request.sources,
                             .captured_at = capture_time(request),
                             .year = std::optional<std::chrono::year>(request.year),
                             .user_inputs = kinds::read_user_inputs(user_inputs_for(request)),
                             .progress = std::bind_front(&ProgressBar::show, &bar)},
                            kinds::built_in_adapters(), rules, journal);
  }
  constexpr std::size_t shown = 20;
  for (const std::string& warning : tally.warnings | std::views::take(shown)) request.warn(warning);
  if (tally.warnings.size() > shown) {
    request.warn(fmt::format("and {} more; `recount import -o json` lists up to {}",
                             grouped(tally.warnings.size() - shown + tally.dropped_warnings),
                             grouped(capture::ImportStats::max_warnings)));
  }
  return tally;
}

bool is_one_journal(const Request& request) {
  return request.sources.size() == 1 && user_inputs_for(request).empty() &&
         journal::Journal::exists_at(request.sources.front());
}

// Under the default rules, so that it answers just as a journal that was imported earlier would.
std::unique_ptr<journal::Journal> open_source(const Request& request) {
  if (is_one_journal(request))
    return journal::Journal::open(request.sources.front(), journal::Access::read);
  auto journal = std::make_unique<journal::Journal>(journal::make_temp_store(), "the captures");
  try {
    import_sources(request, default_rules(request), *journal);
  } catch (const capture::ArchivedJournal& found) {
    const bool is_alone =
        request.sources == std::vector{found.archive} && user_inputs_for(request).empty();
    if (!is_alone) throw;
    return capture::open_archived_journal(found.archive, found.folder);
  }
  return journal;
}

incident::Moment moment_for(const Request& request, const journal::Journal& journal,
                            const std::optional<std::string>& text) {
  const incident::Moment end = incident::end_of_journal(journal);
  if (!text) return end;
  const incident::Moment moment = incident::parse_moment(journal, *text);
  if (moment.is_beyond_end && end.time) {
    request.warn(
        fmt::format("the source ends at {}; this assumes that nothing but time has passed since",
                    format_time(*end.time)));
  }
  if (!moment.is_record && moment.through == Sequence::none && end.time) {
    request.warn(
        fmt::format("the source starts at {}, and shows no state before that; `recount timeline` "
                    "lists what it tells of earlier times",
                    format_time(incident::parse_moment(journal, "@1").time.value_or(*end.time))));
  }
  return moment;
}

std::optional<incident::Moment> since_for(const Request& request, const journal::Journal& journal,
                                          const incident::Moment& until) {
  if (!request.since) return std::nullopt;
  const incident::Moment since = incident::parse_moment(journal, *request.since);
  if (since.through <= until.through && since.time <= until.time) return since;
  if (request.until) throw UsageError("--since is later than --until");
  if (!request.follow && until.time)
    request.warn("--since is after the source's end, which is " + format_time(*until.time));
  return request.follow ? since : incident::Moment{until.through, until.time, false};
}

}  // namespace recount::cli
