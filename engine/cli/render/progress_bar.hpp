#pragma once

// Shows the progress of slow work on a terminal.

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include <recount/cli.hpp>

namespace recount::cli {

// A one-line progress bar on standard error. The bar appears only if the console has `progress` set
// and the work has taken half a second. The destructor erases the bar. The console must outlive it.
class ProgressBar {
 public:
  explicit ProgressBar(const Console& console) : console_(&console) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // Redraws the bar, at most ten times a second within a phase. Pass 0 for `total` if it is
  // unknown; `done` is then shown as megabytes.
  void show(std::string_view phase, std::uint64_t done, std::uint64_t total);

 private:
  using Clock = std::chrono::steady_clock;

  const Console* console_;
  Clock::time_point next_redraw_ = Clock::now() + std::chrono::milliseconds(500);
  std::string phase_;  // the phase on the screen, or empty if the bar is not shown
};

}  // namespace recount::cli
