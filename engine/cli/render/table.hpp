#pragma once

// Prints aligned tables and coloured text.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <recount/status.hpp>

#include <recount/cli.hpp>

namespace recount::cli {

enum class Style : std::uint8_t { plain, heading, dim, good, caution, bad };

[[nodiscard]] Style style_of(Health health);

// Escapes the text for a terminal, and colours it if the console has `colour` set.
[[nodiscard]] std::string apply_style(const Console& console, std::string_view text, Style style);

struct Cell {
  // NOLINTBEGIN(google-explicit-constructor): a row can then be written as a list of strings
  Cell(std::string content, Style cell_style = Style::plain)
      : text(std::move(content)), style(cell_style) {}
  Cell(const char* content) : text(content) {}
  // NOLINTEND(google-explicit-constructor)

  std::string text;
  Style style = Style::plain;
};

// A table with aligned columns. A column whose cells are all empty is left out. The console must
// outlive the table, and the destructor does not flush.
class Table {
 public:
  Table(const Console& console, const std::vector<std::string>& headings);

  // Buffers a row. A long table is printed in batches, and its columns may widen between batches.
  void add(const std::vector<Cell>& row);
  // Prints the buffered rows, with the headings above the first batch. Prints nothing if no row is
  // buffered.
  void flush();

 private:
  // Rows as they are printed, without the padding. A long table would be slow if each buffered cell
  // had memory of its own.
  struct Rows {
    struct Part {
      std::size_t size = 0;   // in bytes of `text`
      std::size_t width = 0;  // in columns of the terminal
    };

    std::string text;
    std::vector<Part> cells;  // one for each column of each row
  };

  void add_to(Rows& rows, const std::vector<Cell>& row) const;
  void print(const Rows& rows) const;

  const Console* console_;
  Rows headings_;
  Rows rows_;
  std::vector<std::size_t> widths_;
  bool has_printed_headings_ = false;
};

}  // namespace recount::cli
