#pragma once

// The question and the answer of `recount plan`: the order in which an OpenShift release applies
// its manifests. These are plain values, so the command can print a plan without depending on the
// family that computes it.

#include <cstddef>
#include <string>
#include <vector>

#include <recount/name.hpp>

namespace recount::kinds {

struct PlanQuestion {
  std::string folder;       // the folder that holds the release's manifests
  bool is_install = false;  // false plans an upgrade
};

struct PayloadPlan {
  struct Manifest {
    std::size_t index = 0;  // the position in the payload, counted from 1
    std::string file;
    Name object;
    bool is_gate = false;  // true for a ClusterOperator that is waited for instead of written
  };

  // Consecutive manifests that are applied one after another. A lane is never empty.
  struct Lane {
    std::string level;  // the run level, or empty if the lane has none
    std::string component;
    std::vector<Manifest> manifests;
    std::vector<std::string> awaited_operators;  // the names of the lane's gates
    bool has_unlabelled = false;                 // whether one of `unlabelled` is in this lane
  };

  // The lanes of a stage run in parallel, after every lane of the previous stage has finished.
  using Stage = std::vector<Lane>;

  // A manifest that cannot be applied until openshift-apiserver is up, because its namespace lacks
  // the run-level label.
  struct Unlabelled {
    Manifest manifest;
    std::string description;  // as the cluster-version operator names the manifest in its log
    std::size_t blocked = 0;  // how many other manifests would wait behind this one
  };

  std::string version;  // empty if the payload does not give its version
  bool is_install = false;
  std::size_t manifest_count = 0;
  std::size_t left_out = 0;  // manifests for other cluster profiles or feature sets
  std::vector<Stage> stages;
  std::vector<Unlabelled> unlabelled;  // filled only under the profile `namespace-gate`
};

}  // namespace recount::kinds
