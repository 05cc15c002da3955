#include "engine/incident/docket.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

namespace recount::incident {
namespace {

std::string without_detail(const std::string& field) { return field.substr(0, field.find(" (")); }

}  // namespace

// Up to now, the discrepancy has been as it was last seen.
void Docket::age(Case& open, std::optional<Time> now) {
  const std::optional<Time> last = std::exchange(open.reviewed, std::max(open.reviewed, now));
  if (open.latest.is_suspended) return;
  const Duration passed = open.is_followed && last && now > last ? *now - *last : Duration();
  open.lasted += passed;
  open.standing += passed;
  if (open.latest.grace > open.excused)
    open.excused = std::min(open.excused + passed, open.latest.grace);
  if (open.is_followed) open.finding.until = open.reviewed;
  if (open.standing < open.longest && open.is_followed) return;
  open.longest = open.standing;
  open.finding.reported = open.latest.reported;
  open.finding.derived = open.latest.derived;
  open.finding.explanation = open.latest.explanation;
  open.finding.evidence = open.latest_evidence;
}

void Docket::update(Case& open, const Subject& subject, Discrepancy discrepancy) {
  constexpr std::size_t most_witnesses = 5;
  const bool is_same = open.latest.reported == discrepancy.reported &&
                       open.latest.derived == discrepancy.derived && !open.latest_evidence.empty();
  if (!is_same || !open.is_followed) {
    open.standing = {};
    open.latest_evidence.clear();
    subject.exhibit().cite(open.latest_evidence, "the report");
    for (const Subject& witness : discrepancy.witnesses | std::views::take(most_witnesses))
      witness.exhibit().cite(open.latest_evidence, to_string(witness.name()));
  } else if (!open.latest.is_suspended) {
    discrepancy.explanation = open.latest.explanation;  // it goes with the evidence
  }
  discrepancy.witnesses.clear();
  open.latest = std::move(discrepancy);
}

void Docket::take(const Review& review, bool is_followed, std::optional<Time> now) {
  const Subject& subject = review.subject();
  obstacle = review.obstacle;
  for (const std::string& field : review.agreed) fields.insert(without_detail(field));
  std::map<std::string, Case> earlier = std::exchange(open_, {});
  for (Case& open : earlier | std::views::values) age(open, now);
  for (const auto& [field, discrepancy] : review.discrepancies) {
    auto known = earlier.extract(field);
    if (!known && discrepancy.is_suspended) continue;
    fields.insert(without_detail(field));
    Case& open = open_[field];
    if (known) {
      open = std::move(known.mapped());
    } else {
      open.finding = {.name = subject.name(),
                      .uid = subject.uid(),
                      .field = without_detail(field),
                      .since = now,
                      .until = now};
      open.reviewed = now;
    }
    open.is_followed = is_followed;
    update(open, subject, discrepancy);
    // What a dump shows, or a stream at first sight, is as old as the objects say.
    if (!is_followed || (!known && subject.origin() == Origin::found && !subject.exhibit(1))) {
      const std::optional<Time> seen = is_followed ? now : subject.exhibit()->stamp.known();
      const bool is_dated = discrepancy.began && seen && discrepancy.began <= seen;
      open.finding.since = is_dated ? discrepancy.began : seen;
      open.finding.until = seen;
      open.lasted = is_dated ? *seen - *discrepancy.began : Duration();
    }
  }
  for (Case& over : earlier | std::views::values) judge(over, false);
}

void Docket::close(std::optional<Time> now) {
  for (Case& open : open_ | std::views::values) {
    age(open, now);
    judge(open, false);
  }
  open_.clear();
}

void Docket::forget() {
  std::erase_if(open_, [](const auto& entry) { return entry.second.latest.tolerance.has_value(); });
}

void Docket::end(std::optional<Time> end_of_streams) {
  for (Case& open : open_ | std::views::values) {
    age(open, end_of_streams);
    judge(open, !open.latest.is_suspended);
  }
  open_.clear();
}

void Docket::judge(Case& open, bool is_open) {
  const Discrepancy& last = open.latest;
  Finding& finding = open.finding;
  finding.is_open = is_open;
  finding.verdict = last.if_held;
  if (last.tolerance) {
    const Duration allowed = question_->settle.value_or(*last.tolerance);
    if (open.lasted - open.excused > allowed) {
      if (last.if_held == Verdict::contradiction)
        finding.explanation += " A controller that had stopped would look the same.";
    } else if (!is_open || !last.if_young) {
      return;
    } else {
      finding.verdict = *last.if_young;
      if (finding.verdict == Verdict::unconfirmed) {
        finding.explanation +=
            open.is_followed || last.began
                ? fmt::format(" The report may only be stale: up to {} is allowed for lag.",
                              rounded(allowed))
                : " The report may only be stale: a dump cannot show how long this has lasted.";
      }
    }
  }
  findings_->push_back(std::move(finding));
}

}  // namespace recount::incident
