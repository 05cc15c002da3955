#include "engine/cli/render/table.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "engine/cli/render/text.hpp"

namespace recount::cli {
namespace {

// In columns of a terminal, by the measure that {fmt} pads by.
std::size_t width_of(std::string_view text) {
  const std::size_t ample = 2 * text.size();
  return ample - (fmt::formatted_size("{:<{}}", text, ample) - text.size());
}

}  // namespace

Style style_of(Health health) {
  switch (health) {
    case Health::current: return Style::good;
    case Health::failed: return Style::bad;
    case Health::in_progress: return Style::busy;
    default: return Style::faint;
  }
}

std::string styled(const Console& console, std::string_view text, Style style) {
  constexpr std::array codes{0, 1, 2, 32, 33, 31};  // in the order of Style
  if (!console.colour || style == Style::plain || text.empty()) return printable(text);
  return fmt::format("\x1B[{}m{}\x1B[0m", codes.at(static_cast<std::size_t>(style)),
                     printable(text));
}

Table::Table(const Console& console, const std::vector<std::string>& headings)
    : console_(&console), widths_(headings.size()) {
  for (const std::string& heading : headings) headings_.emplace_back(heading, Style::heading);
}

void Table::add(std::vector<Cell> row) {
  constexpr std::size_t rows_at_once = 20'000;
  for (std::size_t column = 0; column < row.size(); ++column) {
    if (row[column].text.empty()) continue;
    widths_.at(column) = std::max({widths_.at(column), width_of(printable(row[column].text)),
                                   width_of(printable(headings_[column].text))});
  }
  rows_.push_back(std::move(row));
  if (rows_.size() == rows_at_once) flush();
}

void Table::flush() {
  if (rows_.empty()) return;
  if (!std::exchange(started_, true)) print(headings_);
  for (const std::vector<Cell>& row : std::exchange(rows_, {})) print(row);
}

void Table::print(const std::vector<Cell>& row) const {
  constexpr std::size_t gutter = 2;
  std::string line;
  std::size_t padding = 0;
  for (std::size_t column = 0; column < row.size(); ++column) {
    if (widths_[column] == 0) continue;
    const auto& [text, style] = row[column];
    if (!text.empty())
      line += std::string(std::exchange(padding, 0), ' ') + styled(*console_, text, style);
    padding += widths_[column] + gutter - width_of(printable(text));
  }
  if (!line.empty()) console_->out << line << '\n';
}

}  // namespace recount::cli
