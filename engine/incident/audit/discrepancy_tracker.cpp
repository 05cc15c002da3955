#include "engine/incident/audit/discrepancy_tracker.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

namespace recount::incident {
namespace {

std::string without_detail(const std::string& field) { return field.substr(0, field.find(" (")); }

// Nothing unless both values are numbers.
std::optional<bool> is_too_low(const Discrepancy& discrepancy) {
  const auto* reported = std::get_if<std::int64_t>(&discrepancy.reported);
  const auto* derived = std::get_if<std::int64_t>(&discrepancy.derived);
  return reported && derived ? std::optional(*reported < *derived) : std::nullopt;
}

}  // namespace

// Up to now, the discrepancy has been as it was last seen.
void DiscrepancyTracker::age(Case& open, std::optional<Time> now) {
  const std::optional<Time> last = std::exchange(open.reviewed, std::max(open.reviewed, now));
  if (open.latest.is_suspended) return;
  const Duration passed = open.is_followed && last && now > last ? *now - *last : Duration();
  open.lasted += passed;
  open.standing += passed;
  if (open.latest.extra_tolerance > open.excused)
    open.excused = std::min(open.excused + passed, open.latest.extra_tolerance);
  if (open.is_followed) open.finding.until = open.reviewed;
  if (open.standing < open.longest && open.is_followed) return;
  open.longest = open.standing;
  open.finding.reported = open.latest.reported;
  open.finding.derived = open.latest.derived;
  open.finding.explanation = open.latest.explanation;
  open.finding.evidence = open.latest_evidence;
}

void DiscrepancyTracker::update(Case& open, const ResourceView& subject, Discrepancy discrepancy) {
  constexpr std::size_t most_witnesses = 5;
  const bool is_same = open.latest.reported == discrepancy.reported &&
                       open.latest.derived == discrepancy.derived && !open.latest_evidence.empty();
  if (!is_same || !open.is_followed) {
    open.standing = {};
    open.latest_evidence.clear();
    subject.raw_object().cite(open.latest_evidence, "the report");
    for (const ResourceView& witness :
         discrepancy.related_resources | std::views::take(most_witnesses))
      witness.raw_object().cite(open.latest_evidence, to_string(witness.name()));
  } else if (!open.latest.is_suspended) {
    discrepancy.explanation = open.latest.explanation;  // it goes with the evidence
  }
  discrepancy.related_resources.clear();
  open.latest = std::move(discrepancy);
}

// What a dump shows, or a stream at first sight, is as old as the objects say.
void DiscrepancyTracker::date_by_objects(Case& open, const ResourceView& subject) {
  const std::optional<Time> began = open.latest.began;
  const std::optional<Time> seen =
      open.is_followed ? open.reviewed : subject.raw_object()->stamp.known();
  const bool is_dated = began && seen && began <= seen;
  open.finding.since = is_dated ? began : seen;
  open.finding.until = seen;
  open.lasted = is_dated ? *seen - *began : Duration();
}

// A new report has just been wrong.
void DiscrepancyTracker::revive(const std::string& field, const Discrepancy& discrepancy,
                                Case& open) {
  const auto ended = lately_ended_.find(field);
  if (ended == lately_ended_.end() || is_too_low(ended->second.latest) != is_too_low(discrepancy))
    return;
  ended->second.reviewed = open.reviewed;
  ended->second.lasted += open.lasted;
  open = std::move(ended->second);
  lately_ended_.erase(ended);
}

// All of them, if there is no time.
void DiscrepancyTracker::lay_to_rest(std::optional<Time> now) {
  constexpr Duration usual_lag = std::chrono::seconds(5);
  const Duration moment = std::min(usual_lag, question_->settle.value_or(Duration::max()) / 2);
  for (auto ended = lately_ended_.begin(); ended != lately_ended_.end();) {
    if (now && now < later_by(ended->second.reviewed.value_or(Time::min()), moment)) {
      ++ended;
    } else {
      judge(ended->second, false);
      ended = lately_ended_.erase(ended);
    }
  }
}

void DiscrepancyTracker::take(const Comparison& comparison, bool is_followed,
                              std::optional<Time> now) {
  const ResourceView& subject = comparison.resource();
  const auto seen =
      subject.cluster().archive().observations_of(subject.name(), subject.cluster().last_record());
  const bool is_new_report =
      !seen.empty() && std::exchange(report_, seen.back().sequence) != seen.back().sequence;
  skip_reason = comparison.skip_reason;
  for (const std::string& field : comparison.agreed) fields.insert(without_detail(field));
  lay_to_rest(now);
  std::map<std::string, Case> earlier = std::exchange(open_, {});
  for (Case& open : earlier | std::views::values) age(open, now);
  for (const auto& [field, discrepancy] : comparison.discrepancies) {
    const auto known = earlier.find(field);
    const bool goes_on = known != earlier.end() && known->second.latest.verdict_if_persistent ==
                                                       discrepancy.verdict_if_persistent;
    if (!goes_on && discrepancy.is_suspended) continue;
    fields.insert(without_detail(field));
    Case& open = open_[field];
    open = goes_on ? std::move(earlier.extract(known).mapped())
                   : Case{.finding = {.name = subject.name(),
                                      .uid = subject.uid(),
                                      .field = without_detail(field),
                                      .since = now,
                                      .until = now},
                          .reviewed = now};
    if (is_new_report) revive(field, discrepancy, open);
    open.is_followed = is_followed;
    update(open, subject, discrepancy);
    if (!is_followed || (!goes_on && subject.origin() == Origin::found && seen.size() == 1))
      date_by_objects(open, subject);
  }
  for (auto& [field, over] : earlier) {
    const bool may_blink = over.is_followed && over.latest.tolerance && is_too_low(over.latest);
    if (!may_blink || !lately_ended_.try_emplace(field, over).second) judge(over, false);
  }
}

void DiscrepancyTracker::close(std::optional<Time> now) {
  lay_to_rest(std::nullopt);
  for (Case& open : open_ | std::views::values) {
    age(open, now);
    judge(open, false);
  }
  open_.clear();
}

void DiscrepancyTracker::forget() {
  lately_ended_.clear();
  std::erase_if(open_, [](const auto& entry) { return entry.second.latest.tolerance.has_value(); });
}

void DiscrepancyTracker::end(std::optional<Time> end_of_streams) {
  lay_to_rest(std::nullopt);
  for (Case& open : open_ | std::views::values) {
    age(open, end_of_streams);
    judge(open, !open.latest.is_suspended);
  }
  open_.clear();
}

void DiscrepancyTracker::judge(Case& open, bool is_open) {
  const Discrepancy& last = open.latest;
  Finding& finding = open.finding;
  finding.is_open = is_open;
  finding.verdict = last.verdict_if_persistent;
  if (last.tolerance) {
    const Duration allowed = question_->settle.value_or(*last.tolerance);
    if (open.lasted - open.excused > allowed) {
      if (last.verdict_if_persistent == Verdict::contradiction)
        finding.explanation += " A controller that had stopped would look the same.";
    } else if (!is_open || !last.verdict_if_recent) {
      return;
    } else {
      finding.verdict = *last.verdict_if_recent;
      if (finding.verdict == Verdict::unconfirmed) {
        finding.explanation +=
            open.is_followed || last.began
                ? fmt::format(" The report may only be stale: up to {} is allowed for lag.",
                              format_duration(allowed))
                : " The report may only be stale: a dump cannot show how long this has lasted.";
      }
    }
  }
  findings_->push_back(std::move(finding));
}

}  // namespace recount::incident
