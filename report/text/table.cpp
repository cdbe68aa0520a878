#include "report/text/table.hpp"

#include "model/wording.hpp"

namespace landfall::report {

void add_row(Table& table, std::size_t most_rows, std::vector<std::string> cells) {
  if (table.rows.size() < most_rows) {
    table.rows.push_back(std::move(cells));
  } else {
    ++table.rows_left_out;
  }
}

void add_elidable_row(Table& table, std::size_t most_rows, std::vector<std::string> cells) {
  if (table.rows.size() < most_rows) {
    table.shorter_names.push_back({cells.front()});
  }
  add_row(table, most_rows, std::move(cells));
}

std::string time_cell(model::Duration time) {
  return time == model::Duration::zero() ? "-" : model::format_duration(time);
}

std::string count_cell(std::uint64_t count) {
  return count == 0 ? "-" : model::format_count(count);
}

}  // namespace landfall::report
