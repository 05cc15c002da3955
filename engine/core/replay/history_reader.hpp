#pragma once

// The interface through which code outside the core reads a journal's history. It gives the state
// at any record or time, and the records and transitions after that point. Callers never see the
// fold, snapshots, frames or the index.

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <recount/name.hpp>
#include <recount/rules.hpp>
#include <recount/status.hpp>
#include <recount/time.hpp>

#include "engine/core/model/catalog.hpp"
#include "engine/core/model/record.hpp"
#include "engine/core/model/ruleset.hpp"
#include "engine/core/model/schema.hpp"
#include "engine/core/model/transition.hpp"
#include "engine/core/replay/replay_verifier.hpp"
#include "journal/journal.hpp"

namespace recount::core {

class Replay;
class StateStore;
struct Resource;

// A read-only handle to one resource at a HistoryReader's position. It is cheap to copy, and is
// valid until the reader moves.
class ResourceState {
 public:
  [[nodiscard]] const Name& name() const;
  [[nodiscard]] const std::string& uid() const;
  [[nodiscard]] Incarnation incarnation() const;
  [[nodiscard]] Origin origin() const;
  // The last record that was addressed to the resource.
  [[nodiscard]] Sequence version() const;

  // The machine's name as the journal stores it. The name is known even if the rules lack the
  // machine.
  [[nodiscard]] const std::string& machine_name() const;
  // Null if the reader's rules lack the machine.
  [[nodiscard]] const Definition* machine() const;
  // Points to the machine's `Data`. Requires that `machine()` is not null.
  [[nodiscard]] const void* data() const;

  // The status that the machine derives, or the recorded status if the rules lack the machine.
  [[nodiscard]] Status derived() const;
  // The status that the cluster's controller reported, or null if there is none.
  [[nodiscard]] const Status* reported() const;
  // Whether the derived status has the note that the capture may have lost track of the resource.
  [[nodiscard]] bool has_stale_note() const;

  // Parents and children are in order of incarnation, so the first parent is the oldest.
  [[nodiscard]] std::optional<ResourceState> first_parent() const;
  [[nodiscard]] std::vector<ResourceState> parents() const;
  [[nodiscard]] std::vector<ResourceState> children() const;

 private:
  friend class HistoryReader;

  ResourceState(const StateStore& store, const Resource& resource)
      : store_(&store), resource_(&resource) {}

  const StateStore* store_;
  const Resource* resource_;
};

// A period in which a capture missed the changes to one kind.
struct CoverageGap {
  Stamp since;
  std::optional<Stamp> until;  // empty while the gap is still open
};

// A forward-only cursor over a journal's history. It replays records into a private copy of the
// state, and never changes the journal. Use a reader from one thread at a time.
//
// A capture is replayed under the given rules. A host's journal always shows what was true at the
// time, so there the reader follows the recorded transitions. It runs a machine only after `seek`
// and for `fire_timers`, and only if that machine wrote the records and reproduces them.
//
// The history runs from `journal.base()` to `journal.head()`. Any function that reads the journal
// throws DamageError if the journal is damaged.
class HistoryReader {
 public:
  // Lookups that need no replay, and therefore no reader.

  // Requires that the record exists or is the base.
  [[nodiscard]] static Stamp stamp_of(const journal::Journal& journal, Sequence sequence);
  // A record of unknown time counts as having the time of the record before it. Returns
  // `Sequence::none` if `time` is before the start of the history.
  [[nodiscard]] static Sequence last_record_at_or_before(const journal::Journal& journal,
                                                         Time time);
  // Visits every record after the base, in order. A payload is valid only during its visit.
  static void for_each_record(const journal::Journal& journal,
                              const std::function<void(const Record&)>& visit);
  // Visits the records after the base, up to `until`, that are addressed to the resource or change
  // its status, each with the transitions of that resource. It reads only the frames that hold
  // them.
  using RecordVisitor =
      std::function<void(const Record&, std::span<const Transition>, const StringPool&)>;
  static void for_each_record_of(const journal::Journal& journal, Incarnation resource,
                                 Sequence until, const RecordVisitor& visit);
  // Whether the journal has resources, and they were all imported or recorded.
  [[nodiscard]] static bool is_capture(const journal::Journal& journal);
  // The resources that existed at the base. The set is empty if the journal was never pruned.
  [[nodiscard]] static std::set<Name> names_at_base(const journal::Journal& journal);

  // Replays the history up to the record `until`, and compares the resulting transitions with the
  // recorded ones, first under the rules that wrote them and then, where those differ, under
  // `rules`. This is the check that `recount replay` runs.
  [[nodiscard]] static ReplayReport verify(const journal::Journal& journal, const Rules& rules,
                                           Sequence until = Sequence::last);

  // The status of a resource of this machine that has been created and has received no event.
  // Throws MachineError if the machine throws.
  [[nodiscard]] static Status initial_status(const Definition& machine);

  // The journal must outlive the reader. Call `seek` or `seek_or_start` before reading anything.
  // Throws VersionError if a capture has an event that the rules cannot decode.
  HistoryReader(const journal::Journal& journal, const Rules& rules);
  HistoryReader(const HistoryReader&) = delete;
  HistoryReader& operator=(const HistoryReader&) = delete;
  ~HistoryReader();

  [[nodiscard]] const journal::Journal& journal() const;
  // Continues from the same position in a later opening of the same journal, which is how a caller
  // follows a journal that is still being written. Throws VersionError as the constructor does.
  void switch_to(const journal::Journal& journal);

  // Moving forward.

  // Moves to just after the record `sequence`, skipping ahead by a snapshot where possible.
  // `Sequence::none` means the start of the history. Does nothing if the reader is already further
  // on. Throws PrunedError if the record has been pruned, and MachineError if a machine throws.
  void seek(Sequence sequence);
  // Like `seek`, but goes to the start of the history if the record has been pruned.
  void seek_or_start(Sequence sequence);
  // Applies the records up to and including `until`, and calls `visit` after each one. During the
  // call, the reader shows the state after that record. A record whose machine throws counts as
  // refused, and changes nothing.
  void read_until(Sequence until, const std::function<void(const Record&)>& visit);
  // Fires the timers that are due at or before `time`, without applying a record.
  void fire_timers(Time time);

  // What the last step changed. A step is one record of `read_until`, or one call of `fire_timers`.

  [[nodiscard]] std::span<const Transition> transitions() const;
  // Visits the resources whose machines have run since the last record began, including those that
  // made no transition.
  void for_each_touched_resource(const std::function<void(Incarnation)>& visit) const;
  // Resolves the string ids in transitions. An id is valid only until the reader moves.
  [[nodiscard]] const StringPool& strings() const;
  // Adds a text to `strings()`, for a transition that the caller makes up.
  [[nodiscard]] StringId intern(std::string_view text);

  // The state at the reader's position.

  // The last record that was applied, or `Sequence::none`.
  [[nodiscard]] Sequence position() const;
  [[nodiscard]] std::optional<ResourceState> find(const Name& name) const;
  [[nodiscard]] std::optional<ResourceState> find(Incarnation incarnation) const;
  // Also finds the resource that the last record removed, because its transitions still name it.
  [[nodiscard]] std::optional<ResourceState> find_including_removed(Incarnation incarnation) const;
  // Each call sorts all the resources.
  [[nodiscard]] std::vector<ResourceState> resources_by_name() const;
  [[nodiscard]] std::vector<ResourceState> resources_by_incarnation() const;
  // Every derived and reported status, as transitions from nothing that carry the given stamp.
  [[nodiscard]] std::vector<Transition> state_as_transitions(Stamp stamp);
  // The deadline of the timer that is due next, if any timer is set.
  [[nodiscard]] std::optional<Time> next_deadline() const;
  // The latest gap of each kind that has had one. The names have only a group and a kind.
  [[nodiscard]] std::vector<std::pair<Name, CoverageGap>> latest_gaps() const;
  [[nodiscard]] std::optional<CoverageGap> latest_gap(const std::string& group,
                                                      const std::string& kind) const;

  // Decoding the payloads whose types are private to the core.

  // The name and schema of the event that a record refers to by `id`.
  [[nodiscard]] const Catalog::Entry& event_type(CatalogId id) const;
  // The key and the outcome in a record of type `key`.
  [[nodiscard]] static std::vector<Field> idempotency_fields(const Record& record);

 private:
  [[nodiscard]] std::optional<ResourceState> state_of(const Resource* resource) const;
  [[nodiscard]] std::vector<ResourceState> states_of(const std::vector<Resource*>& resources) const;

  // For a host's journal, these switch between following the recorded transitions and running the
  // machines, at the same position.
  void start_machines();
  void stop_machines();

  std::unique_ptr<Replay> replay_;
  std::optional<Rules> host_rules_;  // the given rules, unless the journal is a capture
};

}  // namespace recount::core
