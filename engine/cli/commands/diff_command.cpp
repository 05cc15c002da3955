// `recount diff` shows which fields of which objects changed between two moments.

#include <ranges>

#include <fmt/core.h>

#include "engine/cli/commands/options.hpp"
#include "engine/cli/commands/source.hpp"
#include "engine/cli/render/citations.hpp"
#include "engine/cli/render/diff_view.hpp"
#include "engine/incident/diff/differences.hpp"

namespace recount::cli {
namespace {

using incident::ObjectDiff;

void add_authorship(JsonValue& json, const auto& change) {
  json["time"] = json_of(change.stamp.known());
  json["by"] = change.author.empty() ? JsonValue() : JsonValue(change.author);
  json["evidence"] = json_of(change.evidence);
  json["edit"] = change.is_edit;
}

JsonValue json_of_difference(const ObjectDiff& difference) {
  JsonValue json;
  add_identity(json, difference.name, difference.uid);
  json["change"] = name_of(difference.type);
  add_authorship(json, difference);
  json["edit"] = difference.has_edit();
  json["fields"] = JsonValue::array();
  for (const ObjectDiff::Field& field : difference.fields)
    add_authorship(json["fields"].emplace_back(json_of(field.change)), field);
  for (const ObjectDiff::Request& request : difference.requests)
    add_authorship(json["requests"].emplace_back(JsonValue{{"what", request.what}}), request);
  return json;
}

// Returns the moment that includes every record with the source's first timestamp. The whole first
// dump is then the baseline, so two dumps can be compared without --since.
incident::Moment first_moment(const journal::Journal& journal) {
  if (journal.head() == Sequence::none) return incident::end_of_journal(journal);
  const Sequence first = std::max(Sequence{1}, journal.base());
  const incident::Moment moment =
      incident::parse_moment(journal, fmt::format("@{}", number(first)));
  return moment.time ? incident::parse_moment(journal, format_time(*moment.time)) : moment;
}

}  // namespace

Exit run_diff(const Request& request) {
  const incident::Selection selection = selection_for(request);
  const auto journal = open_source(request);
  const incident::Moment until = moment_for(request, *journal, request.until);
  const incident::Moment since =
      request.since ? since_for(request, *journal, until).value() : first_moment(*journal);
  incident::DiffAnswer answer = incident::differences_between(
      *journal, selection, since, until, request.since ? since.through : Sequence::none);
  if (request.is_spec_only) incident::keep_only_spec(answer, request.names_kind());
  const std::vector<std::string>& warnings = answer.warnings;
  constexpr std::size_t max_warnings = 10;
  for (const std::string& warning : warnings | std::views::take(max_warnings))
    request.warn(warning);
  if (warnings.size() > max_warnings)
    request.warn(fmt::format("{} more objects may be gone", warnings.size() - max_warnings));
  if (!request.is_json()) {
    print_differences(request.console, answer);
    return Exit::answered;
  }
  JsonValue all = JsonValue::array();
  for (const ObjectDiff& difference : answer.differences)
    all.push_back(json_of_difference(difference));
  print_answer(request.console,
               {{"since", json_of(since.time)},
                {"until", json_of(until.time)},
                {"differences", std::move(all)}},
               request.warnings);
  return Exit::answered;
}

}  // namespace recount::cli
