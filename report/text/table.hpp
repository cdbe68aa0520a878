// A table of plain, unescaped text, which the text summary, the HTML page and the viewer lay out.
#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <vector>

#include "model/ids.hpp"
#include "model/time.hpp"

namespace landfall::report {

inline constexpr std::size_t all_rows = std::numeric_limits<std::size_t>::max();

struct Table {
  std::vector<std::string> header;  ///< Its first cell serves as the table's title.
  std::size_t text_columns = 1;     ///< These come first; the others hold numbers.
  std::vector<std::vector<std::string>> rows;
  std::size_t rows_left_out = 0;
  /// For each row, or for none: what may stand for its first cell where that is too long.
  std::vector<std::vector<std::string>> shorter_names;
  /// For each row, or for none: the call to show for it, in B where two runs are compared.
  std::vector<model::CallRef> calls;
};

/// Only counts the row if the table already has `most_rows`.
void add_row(Table& table, std::size_t most_rows, std::vector<std::string> cells);
/// The same, for a row whose name has no shorter form but may lose its middle.
void add_elidable_row(Table& table, std::size_t most_rows, std::vector<std::string> cells);

// Zero is a dash, so that the figures stand out.
std::string time_cell(model::Duration time);
std::string count_cell(std::uint64_t count);

}  // namespace landfall::report
