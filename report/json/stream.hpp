// Writes one JSON object member by member, so that a long array is never whole in memory.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "report/exports/output.hpp"
#include "report/row_budget.hpp"

namespace landfall::report {

/// Keys are our own plain words, and values are JSON already. Each row of an array gets a line.
class JsonStream {
 public:
  explicit JsonStream(Output& output, Extent extent = Extent::bounded)
      : output_(output), extent_(extent) {}

  Extent extent() const { return extent_; }

  /// For each list, how many of its rows were written only as part of a sum.
  const std::map<std::string, std::size_t>& merged() const { return merged_; }
  void count_merged(std::string_view key, std::size_t rows) { merged_[std::string(key)] += rows; }

  void member(std::string_view key, std::string_view value) {
    output_.write(members_++ == 0 ? "{\n\"" : ",\n\"");
    output_.write(key);
    output_.write("\": ");
    output_.write(value);
  }

  /// `write_rows` calls `row` for each element.
  template <class WriteRows>
  void array(std::string_view key, WriteRows write_rows) {
    member(key, "[");
    rows_ = 0;
    write_rows();
    output_.write(rows_ == 0 ? "]" : "\n]");
  }

  void row(std::string_view value) {
    output_.write(rows_++ == 0 ? "\n  " : ",\n  ");
    output_.write(value);
  }

  void close() { output_.write("\n}\n"); }

 private:
  Output& output_;
  Extent extent_;
  std::map<std::string, std::size_t> merged_;
  std::size_t members_ = 0;
  std::size_t rows_ = 0;
};

}  // namespace landfall::report
