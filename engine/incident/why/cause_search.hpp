#pragma once

// Follows symptoms down their leads, to the troubles that nothing further explains.

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "engine/incident/why/diagnosis.hpp"

namespace recount::incident {

struct Examined {
  ResourceView subject;
  Diagnosis diagnosis;

  [[nodiscard]] bool is_troubled() const { return !diagnosis.problems.empty(); }
};

// It refers to its inquiry.
struct CausePath {
  std::vector<const Examined*> path;  // from the top down to the one that has the trouble
  const Problem* problem = nullptr;
};

class CauseSearch {
 public:
  struct Result {
    std::vector<CausePath> causes;
    std::vector<CausePath> under_way;
    std::vector<std::string> limits;
  };

  CauseSearch(std::optional<Time> now, std::span<const Diagnoser> diagnosers)
      : now_(now), diagnosers_(diagnosers) {}

  [[nodiscard]] Result follow(const std::vector<ResourceView>& subjects);
  [[nodiscard]] std::size_t examined() const { return examined_.size(); }

 private:
  // Their paths run upwards, until they are complete.
  struct Trails {
    std::vector<CausePath> causes;
    std::vector<CausePath> under_way;
  };

  const Examined& examine(const ResourceView& subject);
  const Trails& descend(const Examined& from, std::size_t depth);
  void add_own(const Examined& from, Trails& trails) const;

  std::optional<Time> now_;
  std::span<const Diagnoser> diagnosers_;
  std::map<Incarnation, Examined> examined_;
  std::map<const Examined*, Trails> beneath_;
};

}  // namespace recount::incident
