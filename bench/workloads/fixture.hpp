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
  std::size_t appended = 0;  // the first of those
  std::size_t deployments = 0;
  std::int64_t pods_each = 0;
  Seconds send_duration{};  // durable sends go by time, since disks differ a thousandfold
  std::size_t rounds = 0;
};

inline constexpr Scale full_scale{100'000, 10'000'000, 500'000, 1000, 100, Seconds(1), 5};
inline constexpr Scale brief_scale{10'000, 1'000'000, 50'000, 100, 100, Seconds(0.3), 3};
inline constexpr Scale tiny_scale{100, 10'000, 1000, 3, 8, Seconds(0.01), 1};

// The flat workload, and a folder for what the contenders write.
class Fixture {
 public:
  // It reuses what an earlier one of the same scale kept in that folder.
  Fixture(std::filesystem::path folder, const Scale& scale, Progress progress);

  [[nodiscard]] const Scale& scale() const { return scale_; }
  [[nodiscard]] std::span<const AddressedEvent> events() const { return events_; }
  // What the links must be like after them all.
  [[nodiscard]] const std::vector<LinkState>& final_states() const { return final_states_; }

  // The path of a file or folder, which `write` makes if it is not there.
  [[nodiscard]] std::filesystem::path cached(
      std::string_view name, const std::function<void(const std::filesystem::path&)>& write) const;
  // A path with nothing at it, which is for use until the next call.
  [[nodiscard]] std::filesystem::path temp_path() const;

  // These are kept journals of the flat workload.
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
