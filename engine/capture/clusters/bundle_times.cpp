#include "engine/capture/clusters/bundle_times.hpp"

#include <algorithm>
#include <ranges>

namespace recount::capture {

void BundleRoots::add(const std::string& file) {
  if (auto root = bundle_root(file)) roots_.insert(std::move(*root));
}

std::optional<std::string> BundleRoots::root_of(const std::string& file) const {
  for (const std::string& root : roots_ | std::views::reverse) {
    if (file.starts_with(root)) return root;
  }
  return std::nullopt;
}

void BundleTimes::add(std::uint32_t file, const Observation& observation) {
  Dump& dump = dumps_[file];
  if (dump.path.empty()) dump.path = observation.file;
  dump.newest = std::max(dump.newest, observation.stamp.known().value_or(Time::min()));
}

void BundleTimes::finish() {
  // A collection time that is later than the objects by more than this shows when someone copied
  // the files.
  constexpr std::chrono::days max_delay(1);

  BundleRoots roots;
  for (const Dump& dump : dumps_ | std::views::values) roots.add(dump.path);
  std::map<std::string, std::vector<std::uint32_t>> files_by_root;
  for (const auto& [file, dump] : dumps_) {
    if (const auto root = roots.root_of(dump.path)) files_by_root[*root].push_back(file);
  }
  for (const auto& [root, files] : files_by_root) {
    Time newest = Time::min();
    for (const std::uint32_t file : files) newest = std::max(newest, dumps_[file].newest);
    if (newest == Time::min()) continue;
    Time date = newest;
    for (const auto& [folder, time] : bundles_) {
      if (root.starts_with(folder) && time < later_by(newest, max_delay))
        date = std::max(date, time);
    }
    for (const std::uint32_t file : files) times_[file] = date;
  }
}

std::optional<Time> BundleTimes::time_of(std::uint32_t file) const {
  const auto found = times_.find(file);
  return found != times_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace recount::capture
