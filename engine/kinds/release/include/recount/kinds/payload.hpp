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

enum class Mode : std::uint8_t { initializing, updating, reconciling };
constexpr auto names(Mode /*unused*/) {
  return std::array{"Initializing", "Updating", "Reconciling"};
}

// By component. The operator's own is named "operator".
using Versions = std::map<std::string, std::string>;

// As an expected version: that of the release, whichever it is.
inline constexpr std::string_view version_of_release = "0.0.1-snapshot";

struct Manifest {
  std::string file;  // "0000_<level>_<component>_..." places it
  Name object;
  Versions versions;                      // that a gate expects
  std::vector<std::string> capabilities;  // it is skipped if any is disabled
  std::string run_level_label;            // of a Namespace. It is not the level in `file`.
  bool deletes = false;                   // the object is to go

  // A ClusterOperator is not written, but waited for.
  [[nodiscard]] bool is_gate() const { return object.kind == "ClusterOperator" && !deletes; }
  [[nodiscard]] bool is_job() const { return object.group == "batch" && object.kind == "Job"; }

  RECOUNT_FIELDS(file, object, versions, capabilities, run_level_label, deletes)
  bool operator==(const Manifest&) const = default;
};

// A gate that waits for the operator to report the release's version.
[[nodiscard]] Manifest gate(std::string file, std::string_view operator_name);

struct Place {
  std::string level;
  std::string component;

  bool operator==(const Place&) const = default;
};
// Nothing if the name does not start "0000_<level>_<component>_".
[[nodiscard]] std::optional<Place> place_of(std::string_view file);

// Adjacent manifests that run in order, by their positions from 0.
struct Lane {
  std::size_t first = 0;
  std::size_t end = 0;

  bool operator==(const Lane&) const = default;
};
// The lanes of a stage run side by side, once every lane of the stage before has finished.
using Stage = std::vector<Lane>;
using Plan = std::vector<Stage>;

// A list of manifests that never changes, and so is cheap to copy.
class Payload {
 public:
  using StoredAs = std::vector<Manifest>;

  Payload() = default;
  explicit Payload(std::vector<Manifest> manifests);

  [[nodiscard]] const std::vector<Manifest>& manifests() const { return contents().manifests; }
  // An upgrade has a stage for each level. Otherwise only a Job cuts the payload into stages.
  [[nodiscard]] const Plan& plan(Mode mode, bool is_serial = false) const;

  void save(auto& encoder) const { encoder(manifests()); }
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
  };
  [[nodiscard]] const Contents& contents() const;

  std::shared_ptr<const Contents> contents_;
};

// A manifest as the cluster-version operator names it.
struct Task {
  std::string kind;  // in lower case
  std::string space;
  std::string name;
  std::size_t index = 0;  // from 1
  std::size_t total = 0;

  [[nodiscard]] bool is_of(const Name& object) const;

  RECOUNT_FIELDS(kind, space, name, index, total)
  bool operator==(const Task&) const = default;
};
[[nodiscard]] Task task_at(const Payload& payload, std::size_t position);
// `configmap "core/ui" (6 of 6)`
[[nodiscard]] std::string to_string(const Task& task);

}  // namespace recount::release
