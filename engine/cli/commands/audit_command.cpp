// `recount audit` checks each reported status against the facts.

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "engine/cli/commands/live_cluster.hpp"
#include "engine/cli/commands/options.hpp"
#include "engine/cli/commands/source.hpp"
#include "engine/cli/render/answer_json.hpp"
#include "engine/cli/render/citations.hpp"
#include "engine/cli/render/hide_messages.hpp"
#include "engine/cli/render/table.hpp"
#include "engine/cli/render/text.hpp"
#include "engine/incident/audit/audit.hpp"
#include "engine/incident/query/caveats.hpp"
#include "engine/incident/query/format_duration.hpp"
#include "engine/kinds/built_in.hpp"

namespace recount::cli {
namespace {

using incident::AuditAnswer;
using incident::Finding;
using incident::Verdict;

std::string format_finding_period(const Finding& finding) {
  if (!finding.since || !finding.until) return "at an unknown time";
  if (finding.since == finding.until) return "at " + format_second(*finding.since);
  return fmt::format("for {}, from {} to {}{}",
                     incident::format_duration(*finding.until - *finding.since),
                     format_second(*finding.since), format_second(*finding.until),
                     finding.is_open ? ", when it was last seen" : "");
}

void print_finding(const Console& console, const Finding& finding) {
  const Style style = finding.verdict == Verdict::contradiction ? Style::bad : Style::caution;
  console.out << '\n'
              << apply_style(console, name_of(finding.verdict), style) << ": "
              << escape_for_terminal(fmt::format(
                     "{} reported {} as {}, and the facts give {}", to_string(finding.name),
                     finding.field, to_text(finding.reported), to_text(finding.derived)))
              << "\n   " << escape_for_terminal(finding.explanation) << '\n';
  print_labelled(console, "Differed", format_finding_period(finding));
  for (std::string_view label = "Also"; const Finding& other : finding.also_wrong) {
    std::string text = fmt::format("reported {} as {}, and the facts give {}", other.field,
                                   to_text(other.reported), to_text(other.derived));
    if (other.since != finding.since || other.until != finding.until)
      text += ", " + format_finding_period(other);
    if (other.verdict != finding.verdict) text += fmt::format(" ({})", name_of(other.verdict));
    print_labelled(console, std::exchange(label, ""), text);
    // Counts all follow from the same children, but each condition has its own facts.
    if (!std::holds_alternative<std::int64_t>(other.derived) &&
        other.explanation != finding.explanation)
      print_labelled(console, "", "  " + other.explanation);
  }
  print_evidence(console, finding.evidence);
}

void print_as_text(const Console& console, const AuditAnswer& answer) {
  constexpr std::size_t limit = 50;
  const auto count = [&](Verdict verdict) {
    return static_cast<std::uint64_t>(
        std::ranges::count(answer.findings, verdict, &Finding::verdict));
  };
  const std::string unread = escape_for_terminal(incident::unread_clause(answer.unread));
  if (answer.compared == 0) {
    console.out << "Nothing could be compared" << unread << ".\n";
  } else {
    console.out << fmt::format("Compared {} of {}: {}, {} unconfirmed, {}{}.\n",
                               format_count(answer.compared, "field"),
                               format_count(answer.resources, "resource"),
                               format_count(count(Verdict::contradiction), "contradiction"),
                               format_number(count(Verdict::unconfirmed)),
                               format_count(count(Verdict::note), "note"), unread);
  }
  for (const Finding& finding : answer.findings | std::views::take(limit))
    print_finding(console, finding);
  if (answer.findings.size() > limit)
    console.out << "\nAnd " << answer.findings.size() - limit << " more; -o json lists them all.\n";
  if (!answer.not_compared.empty()) console.out << "\nNot compared with their children:\n";
  for (const auto& [reason, names] : answer.not_compared) {
    console.out << "   "
                << escape_for_terminal(fmt::format(
                       "{}{}: {}", to_string(names.front()),
                       names.size() > 1
                           ? fmt::format(" and {} more", format_number(names.size() - 1))
                           : "",
                       reason))
                << '\n';
  }
}

}  // namespace

Exit run_audit(const Request& request) {
  const Rules rules = rules_for(request);
  const incident::Selection selection = selection_for(request);
  const incident::AuditQuestion question = audit_question_for(request);
  const auto journal = open_source(request);
  AuditAnswer answer = incident::audit(*journal, rules, selection, question, kinds::auditors());
  if (must_hide_messages(request, *journal)) hide_messages(answer);
  for (const std::string& warning : answer.warnings) request.warn(warning);
  if (request.is_json()) {
    print_answer(request, json_of(answer));
  } else {
    print_as_text(request.console, answer);
  }
  return std::ranges::count(answer.findings, Verdict::contradiction, &Finding::verdict) > 0
             ? Exit::found_fault
             : Exit::answered;
}

}  // namespace recount::cli
