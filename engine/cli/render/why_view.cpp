#include "engine/cli/render/why_view.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "engine/capture/kube/object.hpp"
#include "engine/cli/render/citations.hpp"
#include "engine/cli/render/table.hpp"
#include "engine/cli/render/text.hpp"

namespace recount::cli {
namespace {

using incident::Cause;
using incident::ResourceId;
using incident::WhyAnswer;

// Without the namespace, which the title has.
std::string listed(const std::vector<ResourceId>& identities, std::string_view between,
                   std::size_t most) {
  std::vector<std::string> names;
  for (const ResourceId& one : identities | std::views::take(most))
    names.push_back(one.name.kind + '/' + one.name.name);
  return fmt::format(
      "{}{}", fmt::join(names, between),
      identities.size() > most ? fmt::format(" and {} more", identities.size() - most) : "");
}

std::string title_of(const Cause& cause) {
  const Name& name = cause.subject.name;
  const std::string place = name.space.empty() ? "" : " in " + name.space;
  if (cause.alike.empty())
    return fmt::format("{}/{}{}: {}", name.kind, name.name, place, cause.reason);
  const std::string plural = capture::plural_of(name.kind);
  const std::size_t stem = name.kind.size() - 1;
  return fmt::format("{} {}{}{}: {}", cause.alike.size() + 1, name.kind.substr(0, stem),
                     plural.substr(stem), place, cause.reason);
}

constexpr std::size_t brief = 140;

class WhyView {
 public:
  WhyView(const Console& console, const WhyAnswer& answer) : console_(&console), answer_(&answer) {}

  void print() {
    constexpr std::size_t most_in_full = 5;
    const std::vector<Cause>& causes = answer_->causes;
    print_headline();
    std::vector<Cause> victims;
    std::vector<Cause> others;
    for (std::size_t number = 0; const Cause& cause : causes) {
      if (cause.may_be_victim) {
        victims.push_back(cause);
      } else if (number == most_in_full) {
        others.push_back(cause);
      } else {
        print_cause(++number, cause);
      }
    }
    print_briefly("Also wrong; name one to see more:", others);
    print_briefly("Also unwell, perhaps only as victims:", victims);
    if (causes.empty()) print_briefly("Under way:", answer_->under_way);
    print_briefly("Left over from earlier:", answer_->leftovers);
    if (!answer_->limits.empty()) heading("What the capture cannot show:");
    for (const std::string& limit : answer_->limits)
      console_->out << "   " << printable(limit) << '\n';
  }

 private:
  void heading(std::string_view text, Style style = Style::heading) {
    console_->out << '\n' << styled(*console_, text, style) << '\n';
  }

  void print_headline() {
    const std::optional<Time> time = answer_->moment.time;
    const std::string when = time ? fmt::format("At {}{}", format_time(*time),
                                                answer_->is_estimated ? " (estimated)" : "")
                                  : "At an unknown time";
    std::string verdict = "what is wrong, most likely cause first:";
    if (answer_->examined == 0) {
      verdict = "there is nothing to examine.";
    } else if (answer_->causes.empty()) {
      verdict = fmt::format("nothing is {} in {}.", answer_->under_way.empty() ? "wrong" : "stuck",
                            counted(answer_->examined, "resource"));
    }
    console_->out << when << ", " << verdict << '\n';
  }

  [[nodiscard]] std::string age_of(std::optional<Time> since) const {
    const std::optional<Time> now = answer_->moment.time;
    return since && now >= since ? incident::format_duration(*now - *since) : "";
  }

  void print_edit(const incident::Edit& edit) {
    constexpr std::size_t most_fields = 4;
    print_labelled(*console_, "Before it",
                   fmt::format("{}/{}{}{}{}", edit.name.kind, edit.name.name,
                               edit.stamp.known() ? " at " + second_of(edit.stamp.time) : "",
                               edit.author.empty() ? "" : " by " + edit.author,
                               edit.summary.empty() ? ":" : ": " + edit.summary));
    for (const incident::FieldChange& field : edit.fields | std::views::take(most_fields))
      print_labelled(*console_, "", "  " + to_text(field));
    if (edit.fields.size() > most_fields)
      print_labelled(*console_, "", fmt::format("  and {} more", edit.fields.size() - most_fields));
  }

  void print_cause(std::size_t number, const Cause& cause) {
    constexpr std::size_t most_names = 6;
    heading(fmt::format("{}. {}", number, title_of(cause)), Style::bad);
    if (!cause.message.empty())
      console_->out << "   " << printable(abridged(cause.message)) << '\n';
    for (const std::string& remark : cause.remarks)
      console_->out << "   " << printable(abridged(remark)) << '\n';
    if (cause.since) {
      const std::string age = age_of(cause.since);
      print_labelled(*console_, "Since",
                     second_of(*cause.since) + (age.empty() ? "" : ", for " + age));
    }
    if (!cause.symptom.empty())
      print_labelled(*console_, "Shows as", abridged(cause.symptom, brief));
    if (cause.path.size() > 1)
      print_labelled(*console_, "Path", listed(cause.path, " > ", cause.path.size()));
    if (!cause.alike.empty()) print_labelled(*console_, "Likewise", listed(cause.alike, ", ", 3));
    std::vector<ResourceId> victims = cause.victims;
    std::erase_if(victims,
                  [&](const ResourceId& one) { return std::ranges::count(cause.path, one) > 0; });
    if (!victims.empty()) print_labelled(*console_, "Also hits", listed(victims, ", ", most_names));
    std::vector<incident::Citation> evidence = cause.evidence;
    if (cause.edit) {
      print_edit(*cause.edit);
      std::ranges::copy(cause.edit->evidence, std::back_inserter(evidence));
    }
    print_evidence(*console_, evidence);
  }

  void print_briefly(std::string_view title, const std::vector<Cause>& causes) {
    constexpr std::size_t most = 15;
    if (!causes.empty()) heading(title);
    for (const Cause& cause : causes | std::views::take(most)) {
      const std::string age = age_of(cause.since);
      console_->out << "   "
                    << printable(title_of(cause) +
                                 (cause.alike.empty()
                                      ? ""
                                      : " (" + listed({cause.path.front()}, "", 1) + ')'))
                    << (age.empty() ? "" : ", for " + age)
                    << (cause.message.empty() ? ""
                                              : ". " + printable(abridged(cause.message, brief)))
                    << '\n';
    }
    if (causes.size() > most)
      console_->out << "   and " << causes.size() - most << " more; -o json lists them all\n";
  }

  const Console* console_;
  const WhyAnswer* answer_;
};

}  // namespace

void print_why(const Console& console, const incident::WhyAnswer& answer) {
  WhyView(console, answer).print();
}

}  // namespace recount::cli
