#include "engine/incident/audit/audit.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "engine/core/replay/history_reader.hpp"
#include "engine/incident/audit/discrepancy_tracker.hpp"
#include "engine/incident/query/caveats.hpp"

namespace recount::incident {
namespace {

class Auditing {
 public:
  Auditing(const journal::Journal& journal, const Rules& rules, const Selection& selection,
           const AuditQuestion& question, std::span<const Auditor> auditors)
      : selection_(&selection),
        question_(&question),
        auditors_(auditors),
        reader_(journal, rules),
        evidence_(journal, Sequence::last),
        cluster_(reader_, evidence_) {}

  AuditAnswer run() && {
    // Each observation is judged whole, and with the timers that fire before the next.
    std::map<Sequence, Stamp> starts;
    core::HistoryReader::for_each_record(
        reader_.journal(), [&, last = Time::min()](const core::Record& record) mutable {
          const bool is_later = std::exchange(last, record.stamp.time) != record.stamp.time;
          if (is_later || evidence_.starts_observation(record.sequence))
            starts.emplace_hint(starts.end(), record.sequence, record.stamp);
        });
    reader_.seek(Sequence::none);
    gaps_.note(reader_);
    reader_.read_until(Sequence::last, [&](const core::Record& record) {
      note(record);
      const auto next = starts.find(record.sequence + 1);
      if (next == starts.end()) return;
      review_changed(record.stamp);
      if (next->second.known()) let_time_pass(next->second.time);
    });
    review_changed(last_);
    for (auto& [incarnation, docket] : dockets_) {
      docket.end(evidence_.end_of_streams());
      tally(docket);
      const auto resource = reader_.find(incarnation);
      if (resource && !docket.skip_reason.empty())
        answer_.not_compared[docket.skip_reason].push_back(resource->name());
    }
    std::ranges::stable_sort(answer_.findings, {}, [](const Finding& finding) {
      return std::tie(finding.verdict, finding.since, finding.name, finding.field);
    });
    answer_.warnings = gaps_.warnings();
    if (evidence_.by_name().empty() && reader_.position() != Sequence::none)
      answer_.warnings.emplace_back("a host's journal holds no reports, so nothing is compared");
    return std::move(answer_);
  }

 private:
  void note(const core::Record& record) {
    last_ = record.stamp;
    note_transitions();
    reader_.for_each_touched_resource([this](Incarnation touched) { changed_.insert(touched); });
    const auto resource = reader_.find(record.target());
    if (record.type == RecordType::coverage) {
      gaps_.note(reader_);
      for (const Incarnation audited : dockets_ | std::views::keys) changed_.insert(audited);
    }
    if (auto gone =
            !resource ? dockets_.extract(record.target()) : decltype(dockets_)::node_type()) {
      gone.mapped().close(record.stamp.known());
      tally(gone.mapped());
    }
    if (!resource) return;
    changed_.insert(resource->incarnation());
    for (const core::ResourceState& parent : resource->parents()) {
      changed_.insert(parent.incarnation());
      const auto docket = dockets_.find(parent.incarnation());
      if (record.type == RecordType::create && resource->origin() == Origin::found &&
          docket != dockets_.end()) {
        docket->second.forget();
      }
    }
  }

  void note_transitions() {
    for (const core::Transition& transition : reader_.transitions())
      changed_.insert(transition.subject.resource);
  }

  void let_time_pass(Time until) {
    for (auto deadline = reader_.next_deadline(); deadline && *deadline <= until;
         deadline = reader_.next_deadline()) {
      reader_.fire_timers(*deadline);
      note_transitions();
      review_changed({*deadline, Timing::measured});
    }
  }

  void review_changed(Stamp now) {
    cluster_.now = now;
    for (const Incarnation incarnation : std::exchange(changed_, {})) {
      const auto resource = reader_.find(incarnation);
      if (resource && resource->origin() != Origin::driven &&
          selection_->includes(resource->name())) {
        comparison(ResourceView(cluster_, *resource));
      }
    }
  }

  void comparison(const ResourceView& subject) {
    Comparison comparison(subject, question_->is_complete);
    for (const auto& [matcher, audit] : auditors_) {
      if (!matcher.matches(subject)) continue;
      comparison.add_dependency(subject.name());
      audit(comparison);
    }
    if (comparison.kinds.empty()) return;
    DiscrepancyTracker& docket =
        dockets_.try_emplace(subject.incarnation(), *question_, answer_.findings).first->second;
    std::optional<Time> now = cluster_.now.known();
    bool is_followed = !now || now <= evidence_.end_of_streams();
    bool is_in_gap = subject.may_be_stale();
    for (const auto& kind : comparison.kinds) {
      is_followed &= evidence_.inventory().has_change_stream(kind.first, kind.second);
      const auto gap = reader_.latest_gap(kind.first, kind.second);
      is_in_gap |= gap && !gap->until;
    }
    // Nothing shows what happened between the end of the streams and a later dump.
    if (now > evidence_.end_of_streams() && evidence_.end_of_streams() &&
        dumped_later_.insert(subject.incarnation()).second) {
      docket.close(evidence_.end_of_streams());
    }
    if (!is_in_gap) return docket.take(comparison, is_followed, now);
    docket.close(now);
    docket.skip_reason = "the capture has lost track of them";
  }

  void tally(const DiscrepancyTracker& docket) {
    answer_.compared += docket.fields.size();
    answer_.resources += docket.fields.empty() ? 0U : 1U;
  }

  const Selection* selection_;
  const AuditQuestion* question_;
  std::span<const Auditor> auditors_;
  core::HistoryReader reader_;
  ObjectArchive evidence_;
  ClusterView cluster_;
  Stamp last_;
  CaptureGaps gaps_;
  std::set<Incarnation> changed_;  // since they were last reviewed
  std::set<Incarnation> dumped_later_;
  std::map<Incarnation, DiscrepancyTracker> dockets_;
  AuditAnswer answer_;
};

}  // namespace

AuditAnswer audit(const journal::Journal& journal, const Rules& rules, const Selection& selection,
                  const AuditQuestion& question, std::span<const Auditor> auditors) {
  if (!selection.is_everything()) {
    const std::set<Name> names = all_resource_names(journal);
    selection.check_unambiguous(names);
    selection.check_known(names, journal.base());
  }
  return Auditing(journal, rules, selection, question, auditors).run();
}

}  // namespace recount::incident
