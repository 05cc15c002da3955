#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include <recount/cli.hpp>

namespace recount::cli {

// One line on a terminal's standard error. It appears only once the work has proved slow, and is
// erased at the end.
class ProgressBar {
 public:
  explicit ProgressBar(const Console& console) : console_(&console) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // `total` is 0 if it is unknown.
  void show(std::string_view phase, std::uint64_t done, std::uint64_t total);

 private:
  using Clock = std::chrono::steady_clock;

  const Console* console_;
  Clock::time_point next_redraw_ = Clock::now() + std::chrono::milliseconds(500);
  std::string phase_;  // the one on the screen, if any
};

}  // namespace recount::cli
