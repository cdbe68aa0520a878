// Writes the lists of report/merged_rows.hpp, and says which of their rows are sums.
#pragma once

#include <string_view>

#include "report/json/values.hpp"
#include "report/merged_rows.hpp"

namespace landfall::report {

/// `key` names the list in the document's member "merged".
template <class Row, class ToJson>
Json listed_json(JsonStream& stream, std::string_view key, const Listed<Row>& listed,
                 const ToJson& to_json) {
  Json row = to_json(listed.row);
  if (listed.merged > 0) {
    row["merged"] = listed.merged;
    stream.count_merged(key, listed.merged);
  }
  return row;
}

template <class Row, class ToJson>
void write_list(JsonStream& stream, std::string_view key, const RowList<Row>& list,
                ToJson to_json) {
  write_array(stream, key, list,
              [&](const Listed<Row>& listed) { return listed_json(stream, key, listed, to_json); });
}

/// It must come after all lists.
inline void write_merged_counts(JsonStream& stream) {
  stream.member("merged", dump(stream.merged()));
}

}  // namespace landfall::report
