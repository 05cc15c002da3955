#include "engine/cli/render/progress_bar.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace recount::cli {
namespace {

constexpr std::string_view erase_line = "\r\x1B[K";

}  // namespace

ProgressBar::~ProgressBar() {
  if (!phase_.empty()) console_->err << erase_line << std::flush;
}

void ProgressBar::show(std::string_view phase, std::uint64_t done, std::uint64_t total) {
  constexpr std::uint64_t width = 30;
  if (!console_->progress || (Clock::now() < next_redraw_ && (phase_.empty() || phase_ == phase)))
    return;
  next_redraw_ = Clock::now() + std::chrono::milliseconds(100);
  phase_ = phase;
  std::string amount = done > 0 ? fmt::format("{} MB", done / 1'000'000) : "";
  if (total > 0) {
    done = std::min(done, total);
    amount = fmt::format("[{:<{}}] {:3}%", std::string(done * width / total, '#'), width,
                         done * 100 / total);
  }
  console_->err << erase_line << phase << ' ' << amount << std::flush;
}

}  // namespace recount::cli
