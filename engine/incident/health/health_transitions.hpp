#pragma once

// The transitions of a history, with the observed health of the generic machine's resources.

#include <deque>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "engine/incident/health/stored_health.hpp"

namespace recount::incident {

// Follows a reader from its present position. It replaces the generic machine's transitions of
// state and health by those of the stored objects, so that a history shows at each record what
// `status` shows there. The reader and the catalog must outlive it.
class HealthTransitions {
 public:
  using Filter = std::function<bool(const core::ResourceState&)>;

  // The resources that `is_wanted` rejects keep the machine's transitions.
  HealthTransitions(core::HistoryReader& reader, const KindCatalog& kinds, Filter is_wanted);

  // These take the place of the reader's `state_as_transitions` and `transitions`. Call `after` for
  // every record that the reader applies. The result is valid until the next call.
  [[nodiscard]] std::span<const core::Transition> state(Stamp stamp);
  [[nodiscard]] std::span<const core::Transition> after(const core::Record& record);

 private:
  struct Tracked {
    ObservedHealth of_version;
    Status shown;
  };

  void replace(std::span<const core::Transition> transitions, const core::Subject& subject,
               const Status& before, const Status& after);
  [[nodiscard]] std::string attachment_of(Sequence sequence);

  core::HistoryReader* reader_;
  const KindCatalog* kinds_;
  Filter is_wanted_;
  std::map<Incarnation, Tracked> tracked_;
  std::vector<core::Transition> transitions_;
  std::deque<journal::Attachment> read_ahead_;
  capture::JsonParser parser_;
};

}  // namespace recount::incident
