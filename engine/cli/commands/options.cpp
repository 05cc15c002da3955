#include "engine/cli/commands/options.hpp"

#include <filesystem>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "engine/incident/specs/spec_files.hpp"
#include "engine/incident/text/duration.hpp"
#include "engine/kinds/built_in.hpp"

namespace recount::cli {

Rules default_rules(const Request& request) {
  Rules rules = kinds::built_in_adapters().rules();
  for (const Definition* machine : request.host_rules.machines()) rules.add(*machine);
  return rules.limit_threads(request.threads.value_or(request.host_rules.threads()));
}

Rules rules_for(const Request& request) {
  Rules rules = default_rules(request);
  if (request.recorded) return Rules().limit_threads(rules.threads());
  for (const std::string& profile : request.profiles) rules.choose(profile);
  return rules;
}

capture::Hiding hiding_for(const Request& request) {
  return request.keep_values ? capture::Hiding::secret_data_only : capture::Hiding::unless_harmless;
}

const incident::KindCatalog& kinds_for(const Request& request) {
  if (request.catalog) return *request.catalog;
  std::vector<incident::SpecFile> of_host;
  of_host.reserve(request.host_kinds.size());
  for (const KindFile& file : request.host_kinds) of_host.push_back({file.name, file.yaml});
  incident::KindCatalog catalog = kinds::built_in_kinds().with(of_host);
  if (std::error_code unused; std::filesystem::exists(request.console.kinds_folder, unused))
    catalog = catalog.with(incident::read_spec_files({request.console.kinds_folder}));
  const std::vector<incident::SpecFile> given = incident::read_spec_files(request.kind_files);
  request.given_kinds = incident::KindCatalog().with(given);
  if (!request.kind_files.empty() && request.given_kinds.all().empty())
    throw UsageError(request.kind_files.front() + ": it describes no kind");
  return request.catalog.emplace(catalog.with(given));
}

incident::Selection selection_for(const Request& request) {
  return {request.target, request.space, kinds_for(request)};
}

incident::AuditQuestion audit_question_for(const Request& request) {
  return {.settle = parse_duration_option("--settle", request.settle),
          .is_complete = request.is_complete};
}

std::optional<Duration> parse_duration_option(std::string_view flag,
                                              const std::optional<std::string>& text) {
  if (!text) return std::nullopt;
  if (const std::optional<Duration> duration = incident::parse_duration(*text)) return duration;
  throw UsageError(
      fmt::format("{}: \"{}\" is not a duration such as 500ms, 10s or 5m", flag, *text));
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
        fmt::format("the source starts at {}, so it has no state before then; `recount timeline` "
                    "lists any clues about earlier times",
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
    request.warn("--since is after the end of the source, which is at " + format_time(*until.time));
  return request.follow ? since : incident::Moment{until.through, until.time, false};
}

}  // namespace recount::cli
