#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "bench/baselines/bare.hpp"
#include "bench/harness/suite.hpp"

namespace recount::bench {

struct Scale {
  std::size_t links = 0;
  std::size_t events = 0;
  std::size_t appended = 0;  // how many of the events the append benchmarks write
  std::size_t deployments = 0;
  std::int64_t pods_each = 0;
  Seconds send_duration{};  // a time and not a count, because disks differ a thousandfold
  std::size_t rounds = 0;
};

inline constexpr Scale full_scale{100'000, 10'000'000, 500'000, 1000, 100, Seconds(1), 5};
inline constexpr Scale brief_scale{10'000, 1'000'000, 50'000, 100, 100, Seconds(0.3), 3};
inline constexpr Scale tiny_scale{100, 10'000, 1000, 3, 8, Seconds(0.01), 1};

// The flat workload, and a folder for what the benchmarks write.
class Fixture {
 public:
  // Reuses the files that an earlier fixture of the same scale cached in the folder.
  Fixture(std::filesystem::path folder, const Scale& scale, Progress progress);

  [[nodiscard]] const Scale& scale() const { return scale_; }
  [[nodiscard]] std::span<const AddressedEvent> events() const { return events_; }
  // The state that each link must be in after all the events.
  [[nodiscard]] const std::vector<LinkState>& final_states() const { return final_states_; }

  // The path of a file or folder, which `write` makes if it is not there.
  [[nodiscard]] std::filesystem::path cached(
      std::string_view name, const std::function<void(const std::filesystem::path&)>& write) const;
  // A path where nothing exists. The next call deletes whatever was written there.
  [[nodiscard]] std::filesystem::path temp_path() const;

  // Cached journals of the flat workload: one written in batches, and one with a commit per event.
  [[nodiscard]] std::filesystem::path batched_journal() const;
  [[nodiscard]] std::filesystem::path single_journal() const;

 private:
  std::filesystem::path folder_;
  Scale scale_;
  Progress progress_;
  std::vector<AddressedEvent> events_;
  std::vector<LinkState> final_states_;
};

}  // namespace recount::bench
