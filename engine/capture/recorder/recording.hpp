#pragma once

// Writes the lists and watch events of a live cluster into a journal.

#include <map>
#include <set>
#include <string>
#include <vector>

#include <recount/retention.hpp>

#include "engine/capture/observation_writer.hpp"
#include "engine/capture/recorder/kubectl.hpp"
#include "engine/core/write/writer.hpp"

namespace recount::capture {

// The journal side of `recount record`. It puts observations in order, marks the periods in which a
// kind was not watched, and keeps the journal within its retention limits. Only the recorder's
// thread uses it.
class Recording {
 public:
  // Every object of one kind, from one list request.
  struct List {
    ServedKind kind;
    std::vector<Observation> objects;
  };

  // Changes nothing on disk. The journal and the adapters must outlive the recording. Throws
  // UsageError unless the journal is empty or is a recording of the same server and namespace.
  Recording(journal::Journal& journal, const AdapterRegistry& adapters, const Rules& rules,
            const Kubectl& kubectl, Retention retention,
            journal::AttachmentSelector kept_observations);

  // Writes and commits the first lists. If the journal holds an earlier recording, the time since
  // that recording is marked as a gap.
  void begin(std::vector<List> lists);
  // Writes what has changed according to fresh lists, and ends the gaps of their kinds.
  void relist(std::vector<List> lists);
  // Adds a watch event. Events are buffered briefly, so that the events of several watches can be
  // put in order.
  void add_change(Observation observation);
  // Marks a kind as not watched. The gap starts now, or at the last `commit` if `is_backdated`.
  void begin_gap(const ServedKind& kind, bool is_backdated = false);
  // Writes the events that have been buffered long enough, fires due timers, and commits. Also
  // prunes, if a prune point is due.
  void commit();
  // Writes all buffered events, and commits for the last time.
  void finish();

  [[nodiscard]] ImportStats& stats() { return stats_; }

 private:
  // The last observation of an object that still exists.
  struct LatestObservation {
    std::string version;
    Sequence sequence{};
  };

  void check_same_scope() const;
  void add_recorded_parts();
  void forget_old_parts();
  [[nodiscard]] Time now() { return writer_.now(); }
  void add_to_inventory(const List& list);
  void write_lists(std::vector<List> lists, Time time);
  void write_buffered(Time up_to);
  void write(Observation observation, Time time);
  void write_marker(Form form, const Name& kind, Time time);
  void write_prune_point(Time time);

  journal::Journal* journal_;
  const AdapterRegistry* adapters_;
  std::string server_;
  std::string space_;
  core::Writer writer_;
  Inventory inventory_;
  ImportStats stats_;
  ObservationWriter observation_writer_;
  JsonParser parser_;
  std::vector<Observation> buffered_;  // In order of arrival.
  std::map<Name, LatestObservation> latest_;
  std::set<Name> watched_kinds_;  // The kinds that are not in a gap.
  Time committed_until_{};        // The time up to which the last `commit` wrote events.
  Time last_heartbeat_{};         // The time of the last `watching` marker.
  Time last_forgetting_{};        // The time of the last `forget_old_parts`.
};

}  // namespace recount::capture
