#include "query/table.hpp"

#include "model/wording.hpp"

namespace landfall::query {

Cell cell_of(model::Duration duration) {
  return {duration == model::Duration::zero() ? "" : model::format_duration(duration),
          model::in_seconds(duration)};
}

Cell count_cell(std::uint64_t count) {
  return {model::format_count(count), static_cast<double>(count)};
}

Cell bytes_cell(std::uint64_t bytes) {
  return {model::format_bytes(bytes), static_cast<double>(bytes)};
}

Cell rank_cell(model::Rank rank) {
  return {std::to_string(rank.index()), rank.index()};
}

TableContents contents_of(const report::Table& table) {
  TableContents contents{table.header};
  for (const std::vector<std::string>& texts : table.rows) {
    std::vector<Cell>& cells = contents.rows.emplace_back().cells;
    for (const std::string& text : texts) {
      cells.push_back(
          {text, cells.size() < table.text_columns ? std::nullopt : std::optional(0.0)});
    }
  }
  for (std::size_t row = 0; row < table.calls.size(); ++row) {
    if (table.calls[row].valid()) {
      contents.rows[row].leads_to = table.calls[row];
    }
  }
  if (table.rows_left_out > 0) {
    std::vector<Cell>& cells = contents.rows.emplace_back().cells;
    cells.resize(table.header.size());
    cells.front().text = "and " + model::format_count(table.rows_left_out) + " more";
  }
  return contents;
}

}  // namespace landfall::query
