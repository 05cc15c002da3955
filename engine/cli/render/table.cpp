#include "engine/cli/render/table.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "engine/cli/render/text.hpp"

namespace recount::cli {
namespace {

// Returns the width of the escaped text in terminal columns. {fmt} does not expose its measure of
// width, so this pads the text and counts the spaces that were added.
std::size_t display_width(std::string_view unescaped) {
  if (is_printable_ascii(unescaped)) return unescaped.size();
  const std::string text = escape_for_terminal(unescaped);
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
    std::size_t& width = widths_.at(column);
    if (width == 0) width = display_width(headings_[column].text);
    width = std::max(width, display_width(row[column].text));
  }
  rows_.push_back(std::move(row));
  if (rows_.size() == max_buffered_rows) flush();
}

void Table::flush() {
  if (rows_.empty()) return;
  std::string lines;
  if (!std::exchange(has_printed_headings_, true)) append_line(headings_, lines);
  for (const std::vector<Cell>& row : rows_) append_line(row, lines);
  rows_.clear();
  console_->out << lines;
}

void Table::append_line(const std::vector<Cell>& row, std::string& lines) const {
  constexpr std::size_t gutter = 2;
  const std::size_t start = lines.size();
  std::size_t padding = 0;
  for (std::size_t column = 0; column < row.size(); ++column) {
    if (widths_[column] == 0) continue;
    const auto& [text, style] = row[column];
    if (!text.empty()) lines.append(std::exchange(padding, 0), ' ');
    const bool is_plain = !console_->colour && is_printable_ascii(text);
    if (is_plain) {
      lines += text;
    } else {
      lines += apply_style(*console_, text, style);
    }
    padding += widths_[column] + gutter - (is_plain ? text.size() : display_width(text));
  }
  if (lines.size() > start) lines += '\n';
}

}  // namespace recount::cli
