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
  std::vector<Cell> row;
  row.reserve(headings.size());
  for (const std::string& heading : headings) row.emplace_back(heading, Style::heading);
  add_to(headings_, row);
}

void Table::add_to(Rows& rows, const std::vector<Cell>& row) const {
  for (const auto& [text, style] : row) {
    const std::size_t start = rows.text.size();
    const bool is_plain = !console_->colour && is_printable_ascii(text);
    if (is_plain) {
      rows.text += text;
    } else {
      rows.text += apply_style(*console_, text, style);
    }
    rows.cells.push_back({rows.text.size() - start, is_plain ? text.size() : display_width(text)});
  }
  rows.cells.resize(rows.cells.size() - row.size() + widths_.size());
}

void Table::add(const std::vector<Cell>& row) {
  constexpr std::size_t max_buffered_rows = 20'000;
  const std::size_t first = rows_.cells.size();
  add_to(rows_, row);
  for (std::size_t column = 0; column < row.size(); ++column) {
    if (row[column].text.empty()) continue;
    std::size_t& width = widths_.at(column);
    width = std::max({width, headings_.cells[column].width, rows_.cells[first + column].width});
  }
  if (rows_.cells.size() == max_buffered_rows * widths_.size()) flush();
}

void Table::flush() {
  if (rows_.cells.empty()) return;
  if (!std::exchange(has_printed_headings_, true)) print(headings_);
  print(rows_);
  rows_.text.clear();
  rows_.cells.clear();
}

void Table::print(const Rows& rows) const {
  constexpr std::size_t gutter = 2;
  std::string lines;
  std::size_t offset = 0;
  for (auto cell = rows.cells.begin(); cell != rows.cells.end();) {
    const std::size_t start = lines.size();
    std::size_t padding = 0;
    for (const std::size_t column_width : widths_) {
      const auto [size, width] = *cell++;
      offset += size;
      if (column_width == 0) continue;
      if (size > 0)
        lines.append(std::exchange(padding, 0), ' ').append(rows.text, offset - size, size);
      padding += column_width + gutter - width;
    }
    if (lines.size() > start) lines += '\n';
  }
  console_->out << lines;
}

}  // namespace recount::cli
