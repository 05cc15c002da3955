#pragma once

// Follows symptoms down their leads, to the troubles that nothing further explains.

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "engine/incident/why/diagnosis.hpp"

namespace recount::incident {

struct DiagnosedResource {
  ResourceView resource;
  Diagnosis diagnosis;

  [[nodiscard]] bool has_problem() const { return !diagnosis.problems.empty(); }
};

// It refers to its inquiry.
struct CausePath {
  std::vector<const DiagnosedResource*> steps;  // from the top down to the one that has the trouble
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

  [[nodiscard]] Result run(const std::vector<ResourceView>& resources);
  [[nodiscard]] std::size_t examined() const { return diagnosed_.size(); }

 private:
  // Their paths run upwards, until they are complete.
  struct Paths {
    std::vector<CausePath> causes;
    std::vector<CausePath> under_way;
  };

  const DiagnosedResource& diagnose_once(const ResourceView& resource);
  const Paths& find_paths(const DiagnosedResource& from, std::size_t depth);
  void add_own_problems(const DiagnosedResource& from, Paths& paths) const;

  std::optional<Time> now_;
  std::span<const Diagnoser> diagnosers_;
  std::map<Incarnation, DiagnosedResource> diagnosed_;
  std::map<const DiagnosedResource*, Paths> paths_from_;
};

}  // namespace recount::incident
