#pragma once

// The graph search behind `why`. It follows dependencies down from the selected resources, to the
// problems that nothing further down explains.

#include <list>
#include <optional>
#include <span>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "engine/incident/why/diagnosis.hpp"

namespace recount::incident {

struct DiagnosedResource {
  ResourceView resource;
  Diagnosis diagnosis;

  [[nodiscard]] bool has_problem() const { return !diagnosis.problems.empty(); }
};

// A chain of dependencies that ends in a problem. It points into the CauseSearch that found it.
struct CausePath {
  // From the top down to the resource that has the problem.
  std::vector<const DiagnosedResource*> steps;
  const Problem* problem = nullptr;
};

// One search over one state of the cluster. It diagnoses each resource at most once, and owns the
// diagnoses, so it must outlive its Result.
class CauseSearch {
 public:
  struct Result {
    std::vector<CausePath> causes;
    // Problems that are still within their grace period.
    std::vector<CausePath> under_way;
    std::vector<std::string> limits;
    std::vector<std::string> notes;
    std::size_t unknown = 0;  // how many of the diagnosed resources could not be judged
  };

  CauseSearch(std::optional<Time> now, std::span<const Diagnoser> diagnosers)
      : now_(now), diagnosers_(diagnosers) {}

  // Diagnoses a resource now, which `run` would otherwise do.
  void diagnose(const ResourceView& resource) { diagnose_once(resource); }
  // Takes over the diagnoses of a search that has not run, and has diagnosed other resources.
  void take_diagnoses(CauseSearch other);
  [[nodiscard]] Result run(const std::vector<ResourceView>& resources);
  // How many resources have been diagnosed.
  [[nodiscard]] std::size_t examined() const { return by_incarnation_.size(); }

 private:
  // The paths that start at one resource. Their steps are in reverse order until `run` returns
  // them.
  struct Paths {
    std::vector<CausePath> causes;
    std::vector<CausePath> under_way;
  };

  struct Node {
    DiagnosedResource diagnosed;
    Paths paths;  // empty until the search from this resource has ended
    bool is_reached = false;
  };

  Node& diagnose_once(const ResourceView& resource);
  void add_remarks(Result& result) const;
  const Paths& find_paths(Node& node, std::size_t depth);
  std::vector<CausePath> keep_related(const DiagnosedResource& from, std::vector<CausePath> below,
                                      const std::vector<bool>& explains_any);
  void add_own_problems(const DiagnosedResource& from, Paths& paths);

  std::optional<Time> now_;
  std::span<const Diagnoser> diagnosers_;
  std::list<Node> nodes_;
  // Most diagnoses say nothing, and are on no path, so those resources share the first such node.
  Node* empty_node_ = nullptr;
  boost::unordered_flat_map<Incarnation, Node*> by_incarnation_;
  // The causes that were found below a resource, and that explain none of its problems.
  std::vector<CausePath> unrelated_;
};

}  // namespace recount::incident
