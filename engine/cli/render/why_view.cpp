#include "engine/cli/render/why_view.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "engine/capture/kube/object.hpp"
#include "engine/cli/render/citations.hpp"
#include "engine/cli/render/table.hpp"
#include "engine/cli/render/text.hpp"
#include "engine/incident/query/caveats.hpp"
#include "engine/incident/query/format_duration.hpp"

namespace recount::cli {
namespace {

using incident::Cause;
using incident::ResourceId;
using incident::WhyAnswer;

// Lists up to `limit` resources as KIND/NAME. The namespace is left out because the cause's title
// shows it.
std::string join_names(const std::vector<ResourceId>& identities, std::string_view separator,
                       std::size_t limit) {
  std::vector<std::string> names;
  for (const ResourceId& identity : identities | std::views::take(limit))
    names.push_back(identity.name.kind + '/' + identity.name.name);
  return fmt::format(
      "{}{}", fmt::join(names, separator),
      identities.size() > limit ? fmt::format(" and {} more", identities.size() - limit) : "");
}

std::string cause_title(const Cause& cause) {
  const Name& name = cause.subject.name;
  std::set<std::string> spaces{name.space};
  bool is_one_kind = true;
  for (const ResourceId& other : cause.alike) {
    spaces.insert(other.name.space);
    is_one_kind &= other.name.kind == name.kind;
  }
  const std::string place = spaces.size() > 1    ? " in " + format_count(spaces.size(), "namespace")
                            : name.space.empty() ? ""
                                                 : " in " + name.space;
  if (cause.alike.empty())
    return fmt::format("{}/{}{}: {}", name.kind, name.name, place, cause.reason);
  const std::string plural = capture::plural_of(name.kind);
  const std::size_t stem = name.kind.size() - 1;
  return fmt::format("{} {}{}: {}", format_number(cause.alike.size() + 1),
                     is_one_kind ? name.kind.substr(0, stem) + plural.substr(stem) : "resources",
                     place, cause.reason);
}

// Lists the namespaces that have the most causes, each with its count.
std::string describe_spaces(const std::vector<const Cause*>& causes) {
  constexpr std::size_t max_spaces = 3;
  std::map<std::string, std::size_t> counts;
  for (const Cause* cause : causes) ++counts[cause->subject.name.space];
  std::vector<std::pair<std::string, std::size_t>> spaces(counts.begin(), counts.end());
  std::ranges::stable_sort(spaces, std::greater(), &std::pair<std::string, std::size_t>::second);
  std::vector<std::string> parts;
  for (const auto& [space, count] : spaces | std::views::take(max_spaces))
    parts.push_back(fmt::format("{} {}", count, space.empty() ? "cluster-wide" : "in " + space));
  return fmt::format("{}{}", fmt::join(parts, ", "),
                     spaces.size() > max_spaces
                         ? ", the rest in " + format_count(spaces.size() - max_spaces, "namespace")
                         : "");
}

constexpr std::size_t brief_message_width = 140;

class WhyView {
 public:
  WhyView(const Console& console, const WhyAnswer& answer) : console_(&console), answer_(&answer) {}

  void print() {
    constexpr std::size_t max_full_causes = 5;
    const std::vector<Cause>& causes = answer_->causes;
    print_headline();
    if (causes.size() > max_full_causes) print_summary();
    std::vector<Cause> victims;
    std::vector<Cause> others;
    for (std::size_t number = 0; const Cause& cause : causes) {
      if (cause.may_be_victim) {
        victims.push_back(cause);
      } else if (number == max_full_causes) {
        others.push_back(cause);
      } else {
        print_cause(++number, cause);
      }
    }
    print_briefly("Also wrong; name one to see more:", others);
    print_briefly("Also unwell, perhaps only as victims:", victims);
    if (causes.empty()) print_briefly("Under way:", answer_->under_way);
    print_briefly("Left over from earlier:", answer_->leftovers);
    if (!answer_->notes.empty()) print_heading("Worth knowing:");
    constexpr std::size_t max_notes = 10;
    for (const std::string& note : answer_->notes | std::views::take(max_notes))
      console_->out << "   " << escape_for_terminal(note) << '\n';
    if (answer_->notes.size() > max_notes)
      console_->out << "   and " << answer_->notes.size() - max_notes
                    << " more; -o json lists them all\n";
    if (!answer_->limits.empty()) print_heading("What the capture cannot show:");
    for (const std::string& limit : answer_->limits)
      console_->out << "   " << escape_for_terminal(limit) << '\n';
  }

 private:
  void print_heading(std::string_view text, Style style = Style::heading) {
    console_->out << '\n' << apply_style(*console_, text, style) << '\n';
  }

  void print_headline() {
    const std::optional<Time> time = answer_->moment.time;
    const std::string when = time ? fmt::format("At {}{}", format_time(*time),
                                                answer_->is_estimated ? " (estimated)" : "")
                                  : "At an unknown time";
    const std::string examined = format_count(answer_->examined, "resource");
    std::string verdict = "what is wrong, worst first:";
    if (answer_->examined == 0) {
      verdict = "there is nothing to examine";
    } else if (answer_->causes.empty() && answer_->unknown > 0) {
      verdict = fmt::format("no cause is found, but the health of {} of {} is unknown",
                            answer_->unknown, examined);
    } else if (answer_->causes.empty()) {
      verdict = fmt::format("nothing is {} in {}", answer_->under_way.empty() ? "wrong" : "stuck",
                            examined);
    }
    if (answer_->causes.empty()) {
      verdict += escape_for_terminal(incident::unread_clause(answer_->unread));
      verdict += answer_->has_skipped_input ? "; some of the input was skipped." : ".";
    }
    console_->out << when << ", " << verdict << '\n';
  }

  // Counts the causes by reason and namespace, so that a rare one shows among many.
  void print_summary() {
    constexpr std::size_t max_reasons = 30;
    std::map<std::string, std::vector<const Cause*>> by_reason;
    for (const Cause& cause : answer_->causes) by_reason[cause.reason].push_back(&cause);
    std::vector<std::vector<const Cause*>> rows;
    for (auto& causes : by_reason | std::views::values) rows.push_back(std::move(causes));
    std::ranges::stable_sort(rows, {}, [](const auto& causes) { return causes.front(); });
    print_heading(format_count(answer_->causes.size(), "cause") + ", by reason:");
    for (const std::vector<const Cause*>& causes : rows | std::views::take(max_reasons)) {
      const Cause& first = *causes.front();
      const std::string text = causes.size() == 1 ? to_string(first.subject.name)  //
                                                  : describe_spaces(causes);
      console_->out << fmt::format("{:>8}  ", format_number(causes.size()))
                    << escape_for_terminal(first.reason + ": " + text) << '\n';
    }
    if (rows.size() > max_reasons)
      console_->out << "   and " << format_count(rows.size() - max_reasons, "more reason") << '\n';
  }

  [[nodiscard]] std::string age_of(std::optional<Time> since) const {
    const std::optional<Time> now = answer_->moment.time;
    return since && now >= since ? incident::format_duration(*now - *since) : "";
  }

  void print_edit(std::string_view label, const incident::Edit& edit, std::size_t max_fields) {
    print_labelled(*console_, label,
                   fmt::format("{}/{}{}{}{}", edit.name.kind, edit.name.name,
                               edit.stamp.known() ? " at " + format_second(edit.stamp.time) : "",
                               edit.author.empty() ? "" : " by " + edit.author,
                               edit.summary.empty() ? ":" : ": " + edit.summary));
    for (const incident::FieldChange& field : edit.fields | std::views::take(max_fields))
      print_labelled(*console_, "", "  " + to_text(field));
    if (edit.fields.size() > max_fields)
      print_labelled(*console_, "", fmt::format("  and {} more", edit.fields.size() - max_fields));
  }

  void print_cause(std::size_t number, const Cause& cause) {
    constexpr std::size_t max_names = 6;
    print_heading(fmt::format("{}. {}", number, cause_title(cause)), Style::bad);
    if (!cause.message.empty())
      console_->out << "   " << escape_for_terminal(abbreviate(cause.message)) << '\n';
    for (const std::string& remark : cause.remarks)
      console_->out << "   " << escape_for_terminal(abbreviate(remark)) << '\n';
    if (cause.since) {
      const std::string age = age_of(cause.since);
      print_labelled(*console_, "Since",
                     format_second(*cause.since) +
                         (cause.is_since_estimated ? " (estimated)" : "") +
                         (age.empty() ? "" : ", for " + age));
    }
    if (!cause.symptom.empty())
      print_labelled(*console_, "Shows as", abbreviate(cause.symptom, brief_message_width));
    if (cause.path.size() > 1)
      print_labelled(*console_, "Path", join_names(cause.path, " > ", cause.path.size()));
    if (!cause.alike.empty())
      print_labelled(*console_, "Likewise", join_names(cause.alike, ", ", 3));
    std::vector<ResourceId> victims = cause.victims;
    std::erase_if(victims, [&](const ResourceId& identity) {
      return std::ranges::count(cause.path, identity) > 0;
    });
    std::ranges::stable_partition(victims, [](const ResourceId& identity) {
      return identity.name.kind != "Pod" && identity.name.kind != "ReplicaSet";
    });
    if (!victims.empty())
      print_labelled(*console_, "Also hits", join_names(victims, ", ", max_names));
    if (!cause.impact_text.empty()) print_labelled(*console_, "Impact", cause.impact_text);
    print_events(cause);
    print_changes(cause);
    print_labelled(*console_, "Next", shell_command(cause.next));
    std::vector<incident::Citation> evidence = cause.evidence;
    if (const auto& change = cause.edit ? cause.edit : cause.exposed_by)
      std::ranges::copy(change->evidence, std::back_inserter(evidence));
    print_evidence(*console_, evidence);
  }

  // Leaves out the Events that the message or a remark already quotes.
  void print_events(const Cause& cause) {
    constexpr std::size_t event_width = 240;
    constexpr std::size_t compared = 40;  // the start of a message often has a Pod's random name
    const std::string said = fmt::format("{} {}", cause.message, fmt::join(cause.remarks, " "));
    std::string_view label = "Events";
    for (const incident::CauseEvent& event : cause.events) {
      const std::string_view message =
          std::string_view(event.text).substr(event.text.find(": ") + 2);
      const std::string_view end =
          message.substr(message.size() - std::min(message.size(), compared));
      if (!event.is_routine && (end.empty() || said.find(end) == std::string::npos))
        print_labelled(*console_, std::exchange(label, ""), abbreviate(event.text, event_width));
    }
  }

  void print_changes(const Cause& cause) {
    constexpr std::size_t max_fields = 4;
    if (cause.edit) print_edit("Changed", *cause.edit, max_fields);
    if (!cause.recent_changes.empty()) {
      print_labelled(*console_, "Changed",
                     "No change is known to explain it. The last ones in the namespace were:");
    }
    for (const incident::Edit& edit : cause.recent_changes) print_edit("", edit, 1);
    if (cause.exposed_by) print_edit("Exposed by", *cause.exposed_by, 2);
  }

  void print_briefly(std::string_view title, const std::vector<Cause>& causes) {
    constexpr std::size_t limit = 15;
    if (!causes.empty()) print_heading(title);
    for (const Cause& cause : causes | std::views::take(limit)) {
      const std::string age = age_of(cause.since);
      console_->out
          << "   "
          << escape_for_terminal(
                 cause_title(cause) +
                 (cause.alike.empty() ? "" : " (" + join_names({cause.path.front()}, "", 1) + ')'))
          << (age.empty() ? "" : ", for " + age)
          << (cause.message.empty()
                  ? ""
                  : ". " + escape_for_terminal(abbreviate(cause.message, brief_message_width)))
          << '\n';
    }
    if (causes.size() > limit)
      console_->out << "   and " << causes.size() - limit << " more; -o json lists them all\n";
  }

  const Console* console_;
  const WhyAnswer* answer_;
};

}  // namespace

std::string shell_command(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + shell_quote(word);
  return line;
}

void print_why(const Console& console, const incident::WhyAnswer& answer) {
  WhyView(console, answer).print();
}

}  // namespace recount::cli
