#pragma once

// Works out when each support bundle was collected.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/capture/kube/bundle.hpp"
#include "engine/capture/kube/observation.hpp"

namespace recount::capture {

// Gives all the dumps of one bundle the same time. A dump is identified by its `SortKey::file`.
class BundleTimes {
 public:
  // Adds an object of a dump.
  void add(std::uint32_t file, const Observation& observation);
  void add(Bundle bundle) { bundles_.push_back(std::move(bundle)); }

  // Call this once, after the last `add` and before `time_of`.
  void finish();
  // When the file's bundle was collected. Returns nothing if the file is not part of a bundle.
  [[nodiscard]] std::optional<Time> time_of(std::uint32_t file) const;

 private:
  struct Dump {
    std::string path;
    Time newest = Time::min();
  };

  std::map<std::uint32_t, Dump> dumps_;
  std::vector<Bundle> bundles_;
  std::map<std::uint32_t, Time> times_;
};

// The roots of the bundles among some files.
class BundleRoots {
 public:
  void add(const std::string& file);
  // The root of the innermost bundle that holds the file, if any does.
  [[nodiscard]] std::optional<std::string> root_of(const std::string& file) const;

 private:
  std::set<std::string> roots_;
};

}  // namespace recount::capture
