#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <recount/status.hpp>

#include <recount/cli.hpp>

namespace recount::cli {

enum class Style : std::uint8_t { plain, heading, dim, good, caution, bad };

[[nodiscard]] Style style_of(Health health);

// Escapes the text, and colours it if the console has colour.
[[nodiscard]] std::string apply_style(const Console& console, std::string_view text, Style style);

struct Cell {
  // NOLINTBEGIN(google-explicit-constructor): rows read best as lists of text
  Cell(std::string content, Style cell_style = Style::plain)
      : text(std::move(content)), style(cell_style) {}
  Cell(const char* content) : text(content) {}
  // NOLINTEND(google-explicit-constructor)

  std::string text;
  Style style = Style::plain;
};

// Aligned columns. One in which every cell is empty is left out.
class Table {
 public:
  Table(const Console& console, const std::vector<std::string>& headings);

  // A long table is printed a part at a time, and its columns may widen between the parts.
  void add(std::vector<Cell> row);
  // Prints the rows that are waiting, the first time under the headings. With none, it prints
  // nothing.
  void flush();

 private:
  void print(const std::vector<Cell>& row) const;

  const Console* console_;
  std::vector<Cell> headings_;
  std::vector<std::vector<Cell>> rows_;
  std::vector<std::size_t> widths_;
  bool has_printed_headings_ = false;
};

}  // namespace recount::cli
