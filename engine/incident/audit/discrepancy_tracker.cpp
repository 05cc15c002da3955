#include "engine/incident/audit/discrepancy_tracker.hpp"

#include "engine/incident/query/format_duration.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

namespace recount::incident {
namespace {

std::string without_detail(const std::string& field) { return field.substr(0, field.find(" (")); }

// Whether the reported value is below the derived value. Empty unless both values are numbers.
std::optional<bool> is_too_low(const Discrepancy& discrepancy) {
  const auto* reported = std::get_if<std::int64_t>(&discrepancy.reported);
  const auto* derived = std::get_if<std::int64_t>(&discrepancy.derived);
  return reported && derived ? std::optional(*reported < *derived) : std::nullopt;
}

std::optional<Time> if_measured(Stamp stamp) {
  return stamp.timing == Timing::measured ? std::optional(stamp.time) : std::nullopt;
}

Duration time_between(std::optional<Time> from, std::optional<Time> until) {
  return from && until && until > from ? *until - *from : Duration();
}

}  // namespace

// Accounts for the time from the last comparison to `stamp`, during which the discrepancy is
// assumed not to have changed.
void DiscrepancyTracker::accumulate_time(Tracked& tracked, Stamp stamp) {
  const std::optional<Time> now = stamp.known();
  const std::optional<Time> last =
      std::exchange(tracked.compared_at, std::max(tracked.compared_at, now));
  const std::optional<Time> last_measured =
      std::exchange(tracked.measured_at, std::max(tracked.measured_at, if_measured(stamp)));
  tracked.has_estimated_time |= stamp.timing == Timing::estimated;
  if (tracked.latest.is_suspended) {
    tracked.measured_at = if_measured(stamp);
    return;
  }
  const Duration elapsed = tracked.is_streamed ? time_between(last, now) : Duration();
  if (tracked.is_streamed) tracked.duration += time_between(last_measured, if_measured(stamp));
  tracked.current_values_duration += elapsed;
  if (tracked.latest.extra_tolerance > tracked.excused)
    tracked.excused = std::min(tracked.excused + elapsed, tracked.latest.extra_tolerance);
  if (tracked.is_streamed) tracked.finding.until = tracked.compared_at;
  if (tracked.current_values_duration < tracked.finding_values_duration && tracked.is_streamed)
    return;
  tracked.finding_values_duration = tracked.current_values_duration;
  tracked.finding.reported = tracked.latest.reported;
  tracked.finding.derived = tracked.latest.derived;
  tracked.finding.explanation = tracked.latest.explanation;
  tracked.finding.evidence = tracked.latest_evidence;
}

void DiscrepancyTracker::update(Tracked& tracked, const ResourceView& resource,
                                Discrepancy discrepancy) {
  constexpr std::size_t max_related = 5;
  const bool is_same = tracked.latest.reported == discrepancy.reported &&
                       tracked.latest.derived == discrepancy.derived &&
                       !tracked.latest_evidence.empty();
  if (!is_same || !tracked.is_streamed) {
    tracked.current_values_duration = {};
    tracked.latest_evidence.clear();
    resource.raw_object().cite(tracked.latest_evidence, "the report");
    for (const ResourceView& related :
         discrepancy.related_resources | std::views::take(max_related))
      related.raw_object().cite(tracked.latest_evidence, to_string(related.name()));
  } else if (!tracked.latest.is_suspended) {
    // Keep the explanation that matches the evidence already cited.
    discrepancy.explanation = tracked.latest.explanation;
  }
  discrepancy.related_resources.clear();
  tracked.latest = std::move(discrepancy);
}

// Takes the start of the discrepancy from the timestamps in the objects. That is the only source
// for a dump, and for an object that a stream shows for the first time.
void DiscrepancyTracker::date_from_timestamps(Tracked& tracked, const ResourceView& resource) {
  const std::optional<Time> began = tracked.latest.began;
  const std::optional<Time> observations =
      tracked.is_streamed ? tracked.compared_at : resource.raw_object()->stamp.known();
  const bool is_dated = began && observations && began <= observations;
  tracked.finding.since = is_dated ? began : observations;
  tracked.finding.until = observations;
  tracked.duration = is_dated ? *observations - *began : Duration();
}

// Call this when a new report is wrong. If the same field was recently wrong in the same direction,
// `tracked` continues that discrepancy.
void DiscrepancyTracker::resume_if_recent(const std::string& field, const Discrepancy& discrepancy,
                                          Tracked& tracked) {
  const auto ended = recently_resolved_.find(field);
  if (ended == recently_resolved_.end() ||
      is_too_low(ended->second.latest) != is_too_low(discrepancy))
    return;
  ended->second.compared_at = tracked.compared_at;
  ended->second.measured_at = tracked.measured_at;
  ended->second.duration += tracked.duration;
  tracked = std::move(ended->second);
  recently_resolved_.erase(ended);
}

// Judges the resolved discrepancies that are too old to resume. If `now` is empty, judges them all.
void DiscrepancyTracker::expire_resolved(std::optional<Time> now) {
  constexpr Duration max_window = std::chrono::seconds(5);
  const Duration window = std::min(max_window, question_->settle.value_or(Duration::max()) / 2);
  for (auto ended = recently_resolved_.begin(); ended != recently_resolved_.end();) {
    if (now && now < later_by(ended->second.compared_at.value_or(Time::min()), window)) {
      ++ended;
    } else {
      emit_finding(ended->second, false);
      ended = recently_resolved_.erase(ended);
    }
  }
}

void DiscrepancyTracker::add_comparison(const Comparison& comparison, bool is_streamed,
                                        Stamp stamp) {
  const std::optional<Time> now = stamp.known();
  const ResourceView& resource = comparison.resource();
  const auto observations = resource.cluster().archive().observations_of(
      resource.name(), resource.cluster().last_record());
  const bool is_new_report =
      !observations.empty() &&
      std::exchange(last_report_, observations.back().sequence) != observations.back().sequence;
  skip_reason = comparison.skip_reason;
  for (const std::string& field : comparison.matching_fields)
    compared_fields.insert(without_detail(field));
  expire_resolved(now);
  std::map<std::string, Tracked> earlier = std::exchange(open_, {});
  for (Tracked& tracked : earlier | std::views::values) accumulate_time(tracked, stamp);
  for (const auto& [field, discrepancy] : comparison.discrepancies) {
    const auto known = earlier.find(field);
    const bool continues = known != earlier.end() && known->second.latest.verdict_if_persistent ==
                                                         discrepancy.verdict_if_persistent;
    if (!continues && discrepancy.is_suspended) continue;
    compared_fields.insert(without_detail(field));
    Tracked& tracked = open_[field];
    tracked = continues ? std::move(earlier.extract(known).mapped())
                        : Tracked{.finding = {.name = resource.name(),
                                              .uid = resource.uid(),
                                              .field = without_detail(field),
                                              .since = now,
                                              .until = now},
                                  .compared_at = now,
                                  .measured_at = if_measured(stamp),
                                  .has_estimated_time = stamp.timing == Timing::estimated};
    if (is_new_report) resume_if_recent(field, discrepancy, tracked);
    tracked.is_streamed = is_streamed;
    update(tracked, resource, discrepancy);
    if (!is_streamed ||
        (!continues && resource.origin() == Origin::found && observations.size() == 1))
      date_from_timestamps(tracked, resource);
  }
  for (auto& [field, resolved] : earlier) {
    const bool may_resume =
        resolved.is_streamed && resolved.latest.tolerance && is_too_low(resolved.latest);
    if (!may_resume || !recently_resolved_.try_emplace(field, resolved).second)
      emit_finding(resolved, false);
  }
}

void DiscrepancyTracker::close_all(Stamp now) {
  expire_resolved(std::nullopt);
  for (Tracked& tracked : open_ | std::views::values) {
    accumulate_time(tracked, now);
    emit_finding(tracked, false);
  }
  open_.clear();
}

void DiscrepancyTracker::discard_tolerable() {
  recently_resolved_.clear();
  std::erase_if(open_, [](const auto& entry) { return entry.second.latest.tolerance.has_value(); });
}

void DiscrepancyTracker::finish(Stamp end_of_streams) {
  expire_resolved(std::nullopt);
  for (Tracked& tracked : open_ | std::views::values) {
    accumulate_time(tracked, end_of_streams);
    emit_finding(tracked, !tracked.latest.is_suspended);
  }
  open_.clear();
}

std::string DiscrepancyTracker::why_unconfirmed(const Tracked& tracked, Duration allowed) {
  if (tracked.is_streamed && tracked.has_estimated_time)
    return "estimated times cannot show how long this has lasted.";
  if (!tracked.is_streamed && !tracked.latest.began)
    return "a dump cannot show how long this has lasted.";
  return fmt::format("up to {} is allowed for lag.", format_duration(allowed));
}

void DiscrepancyTracker::emit_finding(Tracked& tracked, bool is_open) {
  const Discrepancy& last = tracked.latest;
  Finding& finding = tracked.finding;
  finding.is_open = is_open;
  finding.may_be_stale = last.tolerance.has_value();
  finding.verdict = last.verdict_if_persistent;
  if (last.tolerance) {
    const Duration allowed = question_->settle.value_or(*last.tolerance);
    if (tracked.duration - tracked.excused > allowed) {
      if (last.verdict_if_persistent == Verdict::contradiction)
        finding.explanation += " A controller that had stopped would look the same.";
    } else if (!is_open || !last.verdict_if_recent) {
      return;
    } else {
      finding.verdict = *last.verdict_if_recent;
      if (tracked.has_estimated_time && finding.until && !last.began)
        finding.since = *finding.until - tracked.duration;
      if (finding.verdict == Verdict::unconfirmed)
        finding.explanation +=
            " The report may only be stale: " + why_unconfirmed(tracked, allowed);
    }
  }
  findings_->push_back(std::move(finding));
}

}  // namespace recount::incident
