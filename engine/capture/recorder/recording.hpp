#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <recount/retention.hpp>

#include "engine/capture/observation_writer.hpp"
#include "engine/capture/recorder/kubectl.hpp"
#include "engine/core/write/writer.hpp"

namespace recount::capture {

// Writes what a recorder hears into a journal.
class Recording {
 public:
  struct List {
    ServedKind kind;
    std::vector<Observation> objects;
  };

  // Touches nothing yet. Throws UsageError unless the journal is empty, or a recording of the same
  // server and namespace.
  Recording(journal::Journal& journal, const AdapterRegistry& adapters, const Rules& rules,
            const Kubectl& kubectl, Retention retention);

  // Starts with the first lists, after a gap if the journal has an earlier recording.
  void begin(std::vector<List> lists);
  void relist(std::vector<List> lists);
  // Changes are held back for a moment, so that those of several watches can be put in order.
  void add_change(Observation seen);
  // From the last time that anything was heard, if `is_backdated`.
  void begin_gap(const ServedKind& kind, bool is_backdated = false);
  // Makes durable what has waited long enough, lets time pass, and prunes.
  void commit();
  void finish();

  [[nodiscard]] ImportStats& tally() { return tally_; }

 private:
  // The last observation of an object that still exists.
  struct Latest {
    std::string version;
    Sequence sequence{};
  };

  void check_same_scope() const;
  [[nodiscard]] Time now() { return writer_.now(); }
  void survey(const List& list);
  void write_lists(std::vector<List> lists, Time time);
  void write_held(Time up_to);
  void write(Observation seen, Time time);
  void write_mark(Form form, const Name& kind, Time time);
  void lay_base(Time time);

  journal::Journal* journal_;
  const AdapterRegistry* adapters_;
  std::string server_;
  std::string space_;
  core::Writer writer_;
  Inventory inventory_;
  ImportStats tally_;
  ObservationWriter scribe_;
  JsonParser parser_;
  std::vector<Observation> held_;  // in order of arrival
  std::map<Name, Latest> latest_;
  std::set<Name> followed_;  // the kinds that are not in a gap
  Time heard_{};             // the last commit
  Time beaten_{};            // the last sign that it is running
};

}  // namespace recount::capture
