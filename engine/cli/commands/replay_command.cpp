// `recount replay` replays a journal and compares the transitions with the recorded ones.

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "engine/cli/commands/options.hpp"
#include "engine/cli/commands/source.hpp"
#include "engine/cli/render/hide_messages.hpp"
#include "engine/cli/render/json_output.hpp"
#include "engine/cli/render/table.hpp"
#include "engine/cli/render/text.hpp"
#include "engine/cli/render/unchecked_spans.hpp"
#include "engine/core/replay/history_reader.hpp"

namespace recount::cli {
namespace {

using core::ReplayDifference;
using core::ReplayReport;

void print_as_json(const Request& request, const ReplayReport& result) {
  JsonStream json(request.console);
  json.member("records", result.records - result.base);
  json.member("base", number(result.base));
  json.member("resources", result.resources);
  json.member("digest", result.digest);
  json.member("deterministic", result.is_deterministic());
  json.member("unverified", result.unverified);
  json.member("unchecked", json_of_spans(result.unchecked));
  json.begin_list("differences");
  for (const ReplayDifference& difference : result.differences) {
    JsonValue entry{{"sequence", number(difference.sequence)}};
    add_identity(entry, difference.name, difference.uid);
    entry["field"] = difference.field;
    entry["recorded"] = json_of(difference.recorded);
    entry["replayed"] = json_of(difference.replayed);
    entry["sameRules"] = difference.nondeterminism;
    json.element(entry);
  }
  json.end_list();
  json.member("warnings", request.warnings);
  json.end();
}

// Prints where the current rules first differ from the recorded rules. The first difference is
// often only in a reason or a message, so this also prints the first difference in a state, a
// status or a count.
void print_first_divergence(const Console& console, const ReplayReport& result) {
  const auto first =
      std::ranges::find(result.differences, false, &ReplayDifference::nondeterminism);
  const auto significant =
      std::find_if(first, result.differences.end(), [](const ReplayDifference& difference) {
        return !difference.nondeterminism && difference.field.find('.') == std::string::npos;
      });
  if (first == result.differences.end()) return;
  console.out << fmt::format("The two rules part at @{}", number(first->sequence));
  if (significant == result.differences.end()) {
    console.out << ", but only in reasons, messages and times";
  } else if (significant->sequence != first->sequence) {
    console.out << fmt::format(", and in more than a reason or a message at @{}",
                               number(significant->sequence));
  }
  console.out << ".\n";
}

void print_differences(const Console& console, const ReplayReport& result, bool nondeterminism,
                       std::string_view meaning) {
  constexpr std::size_t max_shown = 50;
  auto differences =
      result.differences | std::views::filter([=](const ReplayDifference& difference) {
        return difference.nondeterminism == nondeterminism;
      });
  const auto count = static_cast<std::size_t>(std::ranges::distance(differences));
  if (count == 0) return;
  console.out << '\n'
              << apply_style(console,
                             fmt::format("{}: {}.", format_count(count, "difference"), meaning),
                             nondeterminism ? Style::bad : Style::plain)
              << '\n';
  Table table(console, {"RECORD", "RESOURCE", "FIELD", "RECORDED", "REPLAYED"});
  for (const ReplayDifference& difference : differences | std::views::take(max_shown)) {
    table.add({fmt::format("@{}", number(difference.sequence)), to_string(difference.name),
               difference.field, to_text(difference.recorded), to_text(difference.replayed)});
  }
  table.flush();
  if (count > max_shown) console.out << "These are the first; -o json lists them all.\n";
}

void print_as_text(const Console& console, const ReplayReport& result) {
  console.out << fmt::format("Replayed {}{}, which leave {}.\nDigest: {}\n",
                             format_count(result.records - result.base, "record"),
                             result.base != Sequence::none
                                 ? fmt::format(" after the base at @{}", number(result.base))
                                 : "",
                             format_count(result.resources, "resource"), result.digest);
  if (result.lacks_every_machine) {
    console.out << apply_style(console,
                               "The host's records were not checked, because this build has none "
                               "of its machines.",
                               Style::bad)
                << '\n';
  } else if (result.differences.empty()) {
    console.out << apply_style(
                       console,
                       result.unchecked.empty()
                           ? "Every transition is as it was recorded."
                           : "Every transition that could be checked is as it was recorded.",
                       Style::good)
                << '\n';
  }
  print_unchecked_spans(console, result.unchecked);
  print_differences(console, result, true,
                    "under the same rules, so a machine is not deterministic, or has changed "
                    "without a new revision");
  print_differences(console, result, false, "the journal was written under other rules");
  print_first_divergence(console, result);
}

}  // namespace

Exit run_replay(const Request& request) {
  const Rules rules = rules_for(request);
  const auto journal = open_source(request);
  const Sequence until = moment_for(request, *journal, request.until).through;
  ReplayReport result = core::HistoryReader::verify(*journal, rules, until);
  if (must_hide_messages(request, *journal)) hide_messages(result);
  for (const std::string& machine : result.unverified) {
    request.warn(fmt::format(
        "this build lacks the machine {}, so its recorded transitions were not checked", machine));
  }
  if (request.is_json()) {
    print_as_json(request, result);
  } else {
    print_as_text(request.console, result);
  }
  return result.is_deterministic() ? Exit::answered : Exit::found_fault;
}

}  // namespace recount::cli
