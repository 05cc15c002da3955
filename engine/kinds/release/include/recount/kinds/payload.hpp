#pragma once

// The manifests of one release, and the order in which they run.

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <recount/fields.hpp>
#include <recount/name.hpp>

namespace recount::release {

// Whether a ClusterVersion is installing, upgrading, or maintaining the release that it has
// applied.
enum class Mode : std::uint8_t { initializing, updating, reconciling };
constexpr auto names(Mode /*unused*/) {
  return std::array{"Initializing", "Updating", "Reconciling"};
}

// Versions by component name. The operator's own version has the name "operator".
using Versions = std::map<std::string, std::string>;

// A placeholder for an expected version. It stands for the version of the release that is being
// applied.
inline constexpr std::string_view version_of_release = "0.0.1-snapshot";

// One object in a payload.
struct Manifest {
  std::string file;  // a name like "0000_<level>_<component>_..." selects the manifest's lane
  Name object;
  Versions versions;                      // the versions that a gate waits for
  std::vector<std::string> capabilities;  // the manifest is skipped if any of these is disabled
  // A Namespace's openshift.io/run-level label, which is unrelated to the level in `file`.
  std::string run_level_label;
  bool deletes = false;  // the manifest deletes the object

  // A ClusterOperator manifest is a gate: a pass waits for the operator and does not write the
  // object.
  [[nodiscard]] bool is_gate() const { return object.kind == "ClusterOperator" && !deletes; }
  [[nodiscard]] bool is_job() const { return object.group == "batch" && object.kind == "Job"; }

  RECOUNT_FIELDS(file, object, versions, capabilities, run_level_label, deletes)
  bool operator==(const Manifest&) const = default;
};

// Returns a gate that waits for the operator to report the release's version.
[[nodiscard]] Manifest gate(std::string file, std::string_view operator_name);

// The run level and the component in a manifest's file name.
struct Place {
  std::string level;
  std::string component;

  bool operator==(const Place&) const = default;
};
// Returns nothing unless the file name starts with "0000_<level>_<component>_".
[[nodiscard]] std::optional<Place> place_of(std::string_view file);

// Adjacent manifests that run in order: those at the 0-based positions [first, end).
struct Lane {
  std::size_t first = 0;
  std::size_t end = 0;

  bool operator==(const Lane&) const = default;
};
// The lanes of a stage run in parallel, after every lane of the previous stage has finished.
using Stage = std::vector<Lane>;
using Plan = std::vector<Stage>;

// An immutable list of manifests. Copies share the list, so copying is cheap.
class Payload {
 public:
  using StoredAs = std::vector<Manifest>;

  Payload() = default;
  explicit Payload(std::vector<Manifest> manifests);

  [[nodiscard]] const std::vector<Manifest>& manifests() const { return contents().manifests; }
  // Returns the order in which the manifests run. An upgrade has a stage for each run level. In
  // every mode, each Job gets a stage of its own. If `is_serial` is set, the whole payload is one
  // lane.
  [[nodiscard]] const Plan& plan(Mode mode, bool is_serial = false) const;

  void save(auto& encoder) const {
    if (encoder.is_for_checksum) {
      encoder(contents().hash);
    } else {
      encoder(manifests());
    }
  }
  void load(auto& decoder) {
    std::vector<Manifest> stored;
    decoder(stored);
    *this = Payload(std::move(stored));
  }
  bool operator==(const Payload& other) const {
    return contents_ == other.contents_ || manifests() == other.manifests();
  }

 private:
  struct Contents {
    std::vector<Manifest> manifests;
    Plan by_level;
    Plan at_once;
    Plan serial;
    std::uint64_t hash = 0;  // of the encoded manifests, or 0 if there are none
  };
  [[nodiscard]] const Contents& contents() const;

  std::shared_ptr<const Contents> contents_;
};

// Identifies a manifest in the way that the cluster-version operator's messages do.
struct Task {
  std::string kind;   // in lower case
  std::string space;  // the namespace
  std::string name;
  std::size_t index = 0;  // the manifest's position, counted from 1
  std::size_t total = 0;  // the number of manifests in the payload

  [[nodiscard]] bool is_of(const Name& object) const;

  RECOUNT_FIELDS(kind, space, name, index, total)
  bool operator==(const Task&) const = default;
};
// Returns the task for the manifest at a 0-based position.
[[nodiscard]] Task task_at(const Payload& payload, std::size_t position);
// Formats a task like this: `configmap "core/ui" (6 of 6)`. Leaves out an empty name, or an index
// of 0.
[[nodiscard]] std::string to_string(const Task& task);

}  // namespace recount::release
