// A sortable table of plain text, whose rows lead to the timeline.
#pragma once

#include "report/text/table.hpp"
#include "scene/item.hpp"

namespace landfall::query {

struct Cell {
  std::string text;
  std::optional<double> number;  ///< Sorts the cell, and sets it flush right.
  bool is_text = false;          ///< It stays flush left, although a number sorts it.
};

Cell cell_of(model::Duration duration);
Cell count_cell(std::uint64_t count);
Cell bytes_cell(std::uint64_t bytes);
Cell rank_cell(model::Rank rank);

struct TableRow {
  std::vector<Cell> cells;  ///< One for each of the header's.
  scene::Item leads_to;
  model::SiteId site;  ///< For a row that stands for a place in the program.
};

struct TableContents {
  std::vector<std::string> header;
  std::vector<TableRow> rows;
  std::string note;  ///< To stand under it.
};

/// Its cells are text only, so it is not for sorting.
TableContents contents_of(const report::Table& table);

enum class Tone : std::uint8_t { plain, title, faint };

struct Paragraph {
  std::string text;
  Tone tone = Tone::plain;
};

/// Sentences and whole tables. Those that fit stand side by side, and a table without rows is not
/// shown.
struct Page {
  std::vector<std::variant<Paragraph, TableContents>> blocks;
  std::vector<std::string> caveats;
};

}  // namespace landfall::query
