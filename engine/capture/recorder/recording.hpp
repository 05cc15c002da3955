#pragma once

// Writes the lists and watch events of a live cluster into a journal.

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <recount/retention.hpp>

#include "engine/capture/observation_writer.hpp"
#include "engine/capture/recorder/identity_object.hpp"
#include "engine/capture/recorder/lister.hpp"
#include "engine/capture/recorder/unlisted_kind.hpp"
#include "engine/core/write/writer.hpp"

namespace recount::capture {

// The journal side of reading a cluster. It puts observations in order, marks the periods in which
// a kind was not watched, and keeps the journal within its retention limits. Only one thread uses
// it.
class Recording {
 public:
  struct Options {
    // `dump` if the kinds are only listed, and `watch` if they are then watched.
    CaptureType source = CaptureType::watch;
    Retention retention;
    journal::AttachmentSelector kept_observations;  // what the retention keeps of pruned records
  };

  // Changes nothing on disk. The journal must outlive the recording. Throws UsageError unless the
  // journal is empty or is a recording of the same server and namespace.
  Recording(journal::Journal& journal, const ClusterAccess& access, const Rules& rules,
            Options options);

  // Throws UsageError if `identity` shows another cluster than the one that has been recorded.
  // Otherwise remembers it, and returns whether the watches can resume. See `compare_identity`.
  bool check_cluster(const IdentityObject& identity, bool was_interrupted);

  // Writes and commits the first lists. If the journal holds an earlier recording, the time since
  // that recording is marked as a gap, and the objects of the kinds that `discovery` lacks are
  // removed.
  void begin(std::vector<KindList> lists, std::span<const UnlistedKind> unlisted,
             const Discovery& discovery);
  // Writes what has changed according to fresh lists, and ends the gaps of their kinds.
  void relist(std::vector<KindList> lists);
  // Whether the list shows exactly the versions that have been written for its kind.
  [[nodiscard]] bool has_versions_of(const KindList& list);
  // Adds a watch event. Events are buffered briefly, so that the events of several watches can be
  // put in order.
  void add_change(Observation observation);

  // Marks a kind as not watched from `since` on.
  void begin_gap(const Name& kind, Time since);
  // Marks a kind that has not been listed in this run.
  void begin_gap(const UnlistedKind& unlisted);
  // Notes why the open gap of a kind lasts.
  void explain_gap(const Name& kind, const std::string& cause);
  // Ends a gap without a list, because a watch has delivered the changes that were missed.
  void end_gap(const Name& kind);
  // Ends the gap of each API group that is not in `broken_groups`.
  void end_gaps_of_other_groups(const std::set<std::string>& broken_groups);

  // Writes the events that have been buffered long enough, fires due timers, and commits. Also
  // prunes, if a prune point is due. The journal's time does not pass `limit`, so that a gap can
  // still begin there.
  void commit(Time limit);
  // Writes all buffered events and a last heartbeat, and then calls `close`.
  void finish();
  // Commits for the last time.
  void close() {
    observation_writer_.flush_index();
    writer_.commit(core::SnapshotPolicy::on_closing);
  }

  [[nodiscard]] Time now() { return writer_.now(); }
  [[nodiscard]] ImportStats& stats() { return stats_; }

 private:
  // The last observation of an object that still exists.
  struct LatestObservation {
    std::string uid;
    std::string version;
    Sequence sequence{};
  };

  using Members = std::vector<std::pair<std::string_view, std::string>>;

  void read_earlier_recording();
  void check_same_scope(Json scope) const;
  void forget_old_parts();
  [[nodiscard]] std::vector<KindList> lists_of_removed_kinds(const Discovery& discovery);
  void add_to_inventory(const KindList& list);
  void write_lists(std::vector<KindList> lists, Time time);
  void write_buffered(Time up_to);
  void write(Observation observation, Time time);
  void write_marker(Form form, const Name& kind, Time time, const Members& members = {});
  void write_gap(const UnlistedKind& unlisted, Time time);
  void write_heartbeat(Time time);
  void write_again(const std::function<bool(const Name&)>& is_wanted, Time time);
  void write_prune_point(Time time);

  journal::Journal* journal_;
  const AdapterRegistry* adapters_;
  std::string server_;
  std::string space_;
  CaptureType source_;
  IdentityObject identity_;
  std::optional<Time> identity_time_;  // When the recorded cluster was last known to exist.
  core::Writer writer_;
  Inventory inventory_;
  ImportStats stats_;
  ObservationWriter observation_writer_;
  JsonParser parser_;
  std::vector<Observation> buffered_;  // In order of arrival.
  std::map<Name, LatestObservation> latest_;
  std::set<Name> watched_kinds_;   // The kinds that are not in a gap.
  std::set<Name> unlisted_kinds_;  // The kinds whose first list is missing.
  Time committed_until_{};         // The time up to which the last `commit` wrote events.
  Time last_heartbeat_{};          // The time of the last `watching` marker.
  Time last_forgetting_{};         // The time of the last `forget_old_parts`.
};

}  // namespace recount::capture
