#include "engine/incident/audit/audit.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "engine/core/replay/history_reader.hpp"
#include "engine/incident/audit/discrepancy_tracker.hpp"
#include "engine/incident/audit/stale_reports.hpp"
#include "engine/incident/query/caveats.hpp"

namespace recount::incident {
namespace {

// Replays a journal once, and runs the auditors on each resource whenever it may have changed.
class AuditRun {
 public:
  AuditRun(const journal::Journal& journal, const Rules& rules, const Selection& selection,
           const AuditQuestion& question, std::span<const Auditor> auditors)
      : selection_(&selection),
        question_(&question),
        auditors_(auditors),
        reader_(journal, rules),
        archive_(journal, Sequence::last),
        cluster_(reader_, archive_, selection.kinds()) {}

  AuditAnswer run() && {
    // One observation can produce several records, and the state between them is incomplete. So
    // compare only at the end of a batch of records. A batch starts at each new observation, and at
    // each new time. The timers that are due before the next batch are then fired and compared one
    // by one.
    std::map<Sequence, Stamp> batch_starts;
    const std::vector<Sequence> first_records = archive_.first_records();
    core::HistoryReader::for_each_record(
        reader_.journal(), [&, last = Time::min()](const core::Record& record) mutable {
          const bool is_later = std::exchange(last, record.stamp.time) != record.stamp.time;
          if (is_later || std::ranges::binary_search(first_records, record.sequence))
            batch_starts.emplace_hint(batch_starts.end(), record.sequence, record.stamp);
        });
    reader_.seek(Sequence::none);
    gaps_.update(reader_);
    find_late_gaps();
    compare_base(batch_starts);
    reader_.read_until(Sequence::last, [&](const core::Record& record) {
      on_record(record);
      const auto next = batch_starts.find(record.sequence + 1);
      if (next == batch_starts.end()) return;
      compare_changed(record.stamp);
      if (next->second.known()) advance_to(next->second.time);
    });
    compare_changed(last_stamp_);
    for (auto& [incarnation, tracker] : trackers_) {
      tracker.finish(end_of_streams_);
      add_to_totals(tracker);
      const auto resource = reader_.find(incarnation);
      if (resource && !tracker.skip_reason.empty())
        answer_.not_compared[tracker.skip_reason].push_back(resource->name());
    }
    answer_.findings = join_stale_fields(std::move(answer_.findings));
    std::ranges::stable_sort(answer_.findings, {}, [](const Finding& finding) {
      return std::tie(finding.verdict, finding.since, finding.name, finding.field);
    });
    gaps_.finish(reader_.journal(), end_of_journal(reader_.journal()));
    answer_.unread = gaps_.unread_kinds();
    answer_.warnings = gaps_.warnings();
    if (archive_.is_empty() && reader_.position() != Sequence::none)
      answer_.warnings.emplace_back("a host's journal holds no reports, so nothing is compared");
    return std::move(answer_);
  }

 private:
  // A gap that a recorder noticed only after it had written later records.
  struct LateGap {
    Name kind;
    Sequence marker{};
  };

  void find_late_gaps() {
    std::vector<Name> names;
    for (const Name& scope : archive_.scopes({capture::Form::gap}))
      std::ranges::copy(archive_.names_in(scope), std::back_inserter(names));
    for (const Name& name : names) {
      for (const ObjectArchive::Entry& entry : archive_.observations_of(name, Sequence::last)) {
        if (entry.form != capture::Form::gap) continue;
        const RawObject marker = archive_.open(entry);
        if (const std::optional<Time> since = marker.object()["since"].time())
          late_gaps_.emplace(*since, LateGap{name, entry.sequence});
      }
    }
  }

  // Fires the timers and begins the late gaps that are due by `until`.
  void advance_to(Time until) {
    while (!late_gaps_.empty() && late_gaps_.begin()->first <= until) {
      const auto gap = late_gaps_.extract(late_gaps_.begin());
      const Time since = std::max(gap.key(), last_stamp_.time);
      fire_timers_until(since);
      late_markers_[{gap.mapped().kind.group, gap.mapped().kind.kind}] = gap.mapped().marker;
      for (const Incarnation audited : trackers_ | std::views::keys) changed_.insert(audited);
      compare_changed({since, Timing::measured});
    }
    fire_timers_until(until);
  }

  // The resources of a pruned journal's base may never change again.
  void compare_base(const std::map<Sequence, Stamp>& batch_starts) {
    const Sequence base = reader_.journal().base();
    if (base == Sequence::none) return;
    last_stamp_ = core::HistoryReader::stamp_of(reader_.journal(), base);
    for (const core::ResourceState& resource : reader_.resources_by_incarnation())
      changed_.insert(resource.incarnation());
    const auto next = batch_starts.find(base + 1);
    if (next == batch_starts.end()) return;
    compare_changed(last_stamp_);
    if (next->second.known()) advance_to(next->second.time);
  }

  void on_record(const core::Record& record) {
    last_stamp_ = record.stamp;
    if (record.stamp.known() && record.stamp.time <= archive_.end_of_streams() &&
        (record.stamp.time > end_of_streams_.known() || record.stamp.timing == Timing::measured))
      end_of_streams_ = record.stamp;
    mark_transitioned();
    reader_.for_each_touched_resource([this](Incarnation touched) { changed_.insert(touched); });
    const auto resource = reader_.find(record.target());
    if (record.type == RecordType::coverage) {
      gaps_.update(reader_);
      for (const Incarnation audited : trackers_ | std::views::keys) changed_.insert(audited);
    }
    // A machine that does not count its children is not run when it loses one.
    if (const auto former = parents_.extract(record.target()))
      changed_.insert(former.mapped().begin(), former.mapped().end());
    if (!resource) {
      if (auto removed = trackers_.extract(record.target())) {
        removed.mapped().close_all(record.stamp);
        add_to_totals(removed.mapped());
      }
      return;
    }
    changed_.insert(resource->incarnation());
    for (const core::ResourceState& parent : resource->parents()) {
      changed_.insert(parent.incarnation());
      parents_[resource->incarnation()].push_back(parent.incarnation());
      const auto tracker = trackers_.find(parent.incarnation());
      // This child existed before the capture first showed it, so the parent was being compared
      // with too few children.
      if (record.type == RecordType::create && resource->origin() == Origin::found &&
          tracker != trackers_.end()) {
        tracker->second.discard_tolerable();
      }
    }
  }

  void mark_transitioned() {
    for (const core::Transition& transition : reader_.transitions())
      changed_.insert(transition.subject.resource);
  }

  void fire_timers_until(Time until) {
    for (auto deadline = reader_.next_deadline(); deadline && *deadline <= until;
         deadline = reader_.next_deadline()) {
      reader_.fire_timers(*deadline);
      mark_transitioned();
      // If the last record's time is an estimate, that change may really have come after the timer.
      const bool follows_estimate = last_stamp_.timing == Timing::estimated;
      compare_changed({*deadline, follows_estimate ? Timing::estimated : Timing::measured});
    }
  }

  void compare_changed(Stamp now) {
    cluster_.now = now;
    if (now.timing == Timing::measured) changed_.merge(std::exchange(awaiting_measured_time_, {}));
    for (const Incarnation incarnation : std::exchange(changed_, {})) {
      const auto resource = reader_.find(incarnation);
      if (resource && resource->origin() != Origin::driven &&
          selection_->includes(resource->name())) {
        compare(ResourceView(cluster_, *resource));
      }
    }
  }

  void compare(const ResourceView& resource) {
    Comparison comparison(resource, question_->is_complete);
    for (const auto& [matcher, audit] : auditors_) {
      if (!matcher.matches(resource)) continue;
      comparison.add_dependency(resource.name());
      audit(comparison);
    }
    if (comparison.kinds.empty()) return;
    DiscrepancyTracker& tracker =
        trackers_.try_emplace(resource.incarnation(), *question_, answer_.findings).first->second;
    std::optional<Time> now = cluster_.now.known();
    bool is_streamed = !now || now <= archive_.end_of_streams();
    bool is_in_gap = resource.may_be_stale();
    for (const auto& kind : comparison.kinds) {
      is_streamed &= archive_.inventory().has_change_stream(kind.first, kind.second);
      const auto gap = reader_.latest_gap(kind.first, kind.second);
      is_in_gap |= gap && !gap->until;
      const auto late = late_markers_.find({kind.first, kind.second});
      is_in_gap |= late != late_markers_.end() && reader_.position() < late->second;
    }
    // Nothing shows what happened between the end of the streams and a later dump, so a discrepancy
    // cannot be assumed to have lasted through that time.
    if (now > archive_.end_of_streams() && archive_.end_of_streams() &&
        seen_after_streams_.insert(resource.incarnation()).second) {
      tracker.close_all(end_of_streams_);
    }
    if (is_streamed && cluster_.now.timing == Timing::estimated &&
        !comparison.discrepancies.empty())
      awaiting_measured_time_.insert(resource.incarnation());
    if (!is_in_gap) return tracker.add_comparison(comparison, is_streamed, cluster_.now);
    tracker.close_all(cluster_.now);
    tracker.skip_reason = "the capture has lost track of them";
  }

  void add_to_totals(const DiscrepancyTracker& tracker) {
    answer_.compared += tracker.compared_fields.size();
    answer_.resources += tracker.compared_fields.empty() ? 0U : 1U;
  }

  const Selection* selection_;
  const AuditQuestion* question_;
  std::span<const Auditor> auditors_;
  core::HistoryReader reader_;
  ObjectArchive archive_;
  ClusterView cluster_;
  Stamp last_stamp_;
  Stamp end_of_streams_;  // the time of the last record so far that is not after the streams
  CaptureGaps gaps_;
  std::multimap<Time, LateGap> late_gaps_;  // those that have not begun, by their real start
  // By group and kind, the marker of the last late gap that has begun.
  std::map<std::pair<std::string, std::string>, Sequence> late_markers_;
  std::set<Incarnation> changed_;  // the resources that changed since their last comparison
  // The resources that differed at an estimated time. They are compared again at the next measured
  // time, from which the difference can be timed.
  std::set<Incarnation> awaiting_measured_time_;
  std::map<Incarnation, std::vector<Incarnation>> parents_;  // as of each child's last record
  std::set<Incarnation> seen_after_streams_;
  std::map<Incarnation, DiscrepancyTracker> trackers_;
  AuditAnswer answer_;
};

}  // namespace

AuditAnswer audit(const journal::Journal& journal, const Rules& rules, const Selection& selection,
                  const AuditQuestion& question, std::span<const Auditor> auditors) {
  if (!selection.is_everything()) {
    const std::set<Name> names = resource_names(journal, selection);
    selection.check_unambiguous(names);
    if (names.empty()) selection.check_known(all_resource_names(journal), journal);
  }
  return AuditRun(journal, rules, selection, question, auditors).run();
}

}  // namespace recount::incident
