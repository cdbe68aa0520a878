#include "report/exports/html_parts.hpp"

#include <fmt/format.h>

#include "report/escape.hpp"

namespace landfall::report::html_parts {
namespace {

constexpr std::string_view page_style = R"(
body { font: 15px/1.5 system-ui, sans-serif; color: #1d2430; background: #fff;
       max-width: 1120px; margin: 0 auto; padding: 1.5em; overflow-wrap: anywhere; }
h1 { font-size: 1.5em; margin: 0 0 .5em; }
h2 { font-size: 1.25em; margin: 1.8em 0 .6em; border-bottom: 1px solid #d5dae1; }
h3 { font-size: 1.1em; margin: 0; }
p { margin: .5em 0; }
article { border: 1px solid #d5dae1; border-radius: 8px; padding: 1em 1.2em; margin: 1em 0; }
figure { margin: .8em 0; }
figure > svg { display: block; max-width: 100%; height: auto; }
summary { cursor: pointer; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .2em 1.5em; }
dt { font-weight: 600; }
dd { margin: 0; }
.table { overflow-x: auto; margin: 1.2em 0; }
table { border-collapse: collapse; min-width: 45%; font-size: .93em; }
th, td { padding: .2em .8em; text-align: left; vertical-align: top; }
th { border-bottom: 1px solid #8993a1; white-space: nowrap; }
tbody tr:nth-child(even) { background: #f4f6f8; }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.quiet, caption, footer { color: #566170; }
.tree td:first-child { white-space: pre; font-family: ui-monospace, monospace; }
caption { caption-side: bottom; text-align: left; padding: .2em .8em; }
footer { margin-top: 3em; font-size: .9em; }
.verdict { font-size: 1.15em; }
.notice, .advice { padding: .5em .9em; border-left: 4px solid; }
.notice { background: #fff6e0; border-color: #e69f00; }
.advice { background: #eaf4fb; border-color: #0072b2; }
@media print { article, figure, tr { break-inside: avoid; } }
)";

std::string table_row(std::string_view tag, const std::vector<std::string>& cells,
                      std::size_t text_columns) {
  std::string html = "<tr>";
  for (std::size_t column = 0; column < cells.size(); ++column) {
    html += element(tag, cells[column], column < text_columns ? "" : R"(class="number")");
  }
  return html + "</tr>\n";
}

}  // namespace

std::string element(std::string_view tag, std::string_view text, std::string_view attributes) {
  return fmt::format("<{0}{1}{2}>{3}</{0}>", tag, attributes.empty() ? "" : " ", attributes,
                     markup_text(text));
}

std::string tables(const std::vector<Table>& list) {
  std::string html;
  for (const Table& table : list) {
    if (table.rows.empty()) {
      continue;
    }
    html += R"(<div class="table"><table>)";
    if (table.rows_left_out > 0) {
      html += element("caption", fmt::format("and {} more", table.rows_left_out));
    }
    html += "<thead>" + table_row("th", table.header, table.text_columns) + "</thead><tbody>\n";
    for (const std::vector<std::string>& row : table.rows) {
      html += table_row("td", row, table.text_columns);
    }
    html += "</tbody></table></div>\n";
  }
  return html;
}

std::string section(std::string_view title, const std::string& content) {
  return content.empty() ? "" : element("h2", title) + '\n' + content;
}

std::string notice_boxes(const std::vector<std::string>& sentences) {
  std::string html;
  for (const std::string& sentence : sentences) {
    html += element("p", sentence, R"(class="notice")") + '\n';
  }
  return html;
}

std::string labelled_list(const std::vector<Line>& lines) {
  std::string html = "<dl>\n";
  for (const Line& line : lines) {
    html += element("dt", line.label) + element("dd", line.text) + '\n';
  }
  return html + "</dl>\n";
}

std::string head(const std::string& title, std::string_view more_style) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
{}
<style>{}{}</style>
</head>
<body>
{}
)",
                     element("title", "Landfall: " + title), page_style, more_style,
                     element("h1", title));
}

std::string foot(const std::string& note) {
  return element("footer", "Made by Landfall " LANDFALL_VERSION ". " + note) +
         "\n</body>\n</html>\n";
}

}  // namespace landfall::report::html_parts
