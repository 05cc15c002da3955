#include "engine/cli/render/table.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "engine/cli/render/text.hpp"

namespace recount::cli {
namespace {

// Returns the width of the text in terminal columns. {fmt} does not expose its measure of width, so
// this pads the text and counts the spaces that were added.
std::size_t display_width(std::string_view text) {
  const std::size_t padded_width = 2 * text.size();
  return padded_width - (fmt::formatted_size("{:<{}}", text, padded_width) - text.size());
}

}  // namespace

Style style_of(Health health) {
  switch (health) {
    case Health::current: return Style::good;
    case Health::failed: return Style::bad;
    case Health::in_progress: return Style::caution;
    default: return Style::dim;
  }
}

std::string apply_style(const Console& console, std::string_view text, Style style) {
  constexpr std::array codes{0, 1, 2, 32, 33, 31};  // in the order of Style
  if (!console.colour || style == Style::plain || text.empty()) return escape_for_terminal(text);
  return fmt::format("\x1B[{}m{}\x1B[0m", codes.at(static_cast<std::size_t>(style)),
                     escape_for_terminal(text));
}

Table::Table(const Console& console, const std::vector<std::string>& headings)
    : console_(&console), widths_(headings.size()) {
  for (const std::string& heading : headings) headings_.emplace_back(heading, Style::heading);
}

void Table::add(std::vector<Cell> row) {
  constexpr std::size_t max_buffered_rows = 20'000;
  for (std::size_t column = 0; column < row.size(); ++column) {
    if (row[column].text.empty()) continue;
    widths_.at(column) =
        std::max({widths_.at(column), display_width(escape_for_terminal(row[column].text)),
                  display_width(escape_for_terminal(headings_[column].text))});
  }
  rows_.push_back(std::move(row));
  if (rows_.size() == max_buffered_rows) flush();
}

void Table::flush() {
  if (rows_.empty()) return;
  if (!std::exchange(has_printed_headings_, true)) print(headings_);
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
      line += std::string(std::exchange(padding, 0), ' ') + apply_style(*console_, text, style);
    padding += widths_[column] + gutter - display_width(escape_for_terminal(text));
  }
  if (!line.empty()) console_->out << line << '\n';
}

}  // namespace recount::cli
