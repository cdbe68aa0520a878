#include "report/text/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <sstream>

#include "model/wording.hpp"
#include "report/escape.hpp"

namespace landfall::report {
namespace {

using Cells = std::vector<std::string>;

constexpr std::size_t gap = 2;
/// Narrower than this, most names would need a line of their own.
constexpr std::size_t narrowest_text_column = 20;
/// Cut to less than this, a call site would be little more than its MPI function.
constexpr std::size_t narrowest_elision = 32;

/// The width in a terminal's columns. fmt pads by that width, so the padding that it adds to reach
/// the length in bytes reveals it.
std::size_t width_of(std::string_view text) {
  return 2 * text.size() - fmt::formatted_size("{:{}}", text, text.size());
}

/// Text columns shrink, the widest first, until the table fits.
std::vector<std::size_t> column_widths(const std::vector<Cells>& lines, std::size_t text_columns,
                                       std::size_t page_width) {
  std::vector<std::size_t> widths(lines.front().size());
  for (const Cells& cells : lines) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      widths[column] = std::max(widths[column], std::min(width_of(cells[column]), page_width));
    }
  }
  std::size_t total = std::reduce(widths.begin(), widths.end(), gap * (widths.size() - 1));
  for (; total > page_width; --total) {
    const auto widest = std::max_element(
        widths.begin(), widths.begin() + static_cast<std::ptrdiff_t>(text_columns));
    if (*widest <= narrowest_text_column) {
      break;
    }
    --*widest;
  }
  return widths;
}

bool continues_a_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80U;
}

/// Leaves out the middle of `text`, since its end has the line or the address. It counts bytes, and
/// no character is wider than its bytes.
std::string elided(const std::string& text, std::size_t width) {
  constexpr std::string_view dots = "...";
  constexpr std::size_t kept_at_end = 10;
  std::size_t cut = width - dots.size() - kept_at_end;
  std::size_t rest = text.size() - kept_at_end;
  while (continues_a_character(text[cut])) {
    --cut;
  }
  while (continues_a_character(text[rest])) {
    ++rest;
  }
  return fmt::format("{}{}{}", text.substr(0, cut), dots, text.substr(rest));
}

std::string first_cell(std::string_view name) {
  return "  " + printable(name);
}

/// `cell`, or else the first of `shorter_names` that fits into `width`.
std::string fitted(const std::string& cell, const Cells& shorter_names, std::size_t width) {
  std::string best = cell;
  for (const std::string& name : shorter_names) {
    if (width_of(best) > width) {
      best = first_cell(name);
    }
  }
  if (width_of(best) <= width) {
    return best;
  }
  return shorter_names.empty() || width < narrowest_elision ? cell : elided(best, width);
}

std::string aligned(const Cells& cells, const std::vector<std::size_t>& widths,
                    std::size_t text_columns) {
  std::string line;
  std::size_t column_end = 0;
  for (std::size_t column = 0; column < widths.size(); ++column) {
    column_end += widths[column] + gap;
    if (column >= text_columns) {
      line += fmt::format("{:>{}}{:{}}", cells[column], widths[column], "", gap);
    } else if (width_of(cells[column]) > widths[column]) {
      line += fmt::format("{}\n{:{}}", cells[column], "", column_end);
    } else {
      line += fmt::format("{:{}}", cells[column], widths[column] + gap);
    }
  }
  line.erase(line.find_last_not_of(" \n") + 1);
  return line;
}

}  // namespace

std::size_t TextPage::count_lines() const {
  return static_cast<std::size_t>(std::ranges::count(text_, '\n'));
}

void TextPage::heading_line(const std::string& line) {
  text_ += text_.empty() ? "" : "\n";
  text_ += style_.bold ? "\x1b[1m" + line + "\x1b[0m\n" : line + '\n';
}

void TextPage::heading(std::string_view text) {
  std::string lines = wrapped(text, "", "  ");
  lines.pop_back();
  heading_line(lines);
}

void TextPage::paragraph(std::string_view text, std::string_view lead) {
  text_ += wrapped(text, lead, std::string(lead.size(), ' '));
}

void TextPage::list(std::string_view items, std::string_view lead) {
  const std::string indent(lead.size(), ' ');
  while (lead.size() + width_of(items) > style_.width && style_.width > lead.size()) {
    const std::size_t comma = items.rfind(", ", style_.width - lead.size() - 1);
    if (comma == std::string_view::npos) {
      break;
    }
    paragraph(items.substr(0, comma + 1), lead);
    items.remove_prefix(comma + 2);
    lead = indent;
  }
  paragraph(items, lead);
}

std::string TextPage::wrapped(std::string_view text, std::string_view lead,
                              const std::string& indent) const {
  std::string lines(lead);
  std::size_t used = lead.size();
  std::istringstream words(printable(text));
  for (std::string word; words >> word; used += width_of(word)) {
    if (used > lead.size() && used + 1 + width_of(word) > style_.width) {
      lines += '\n' + indent;
      used = indent.size();
    } else if (used > lead.size()) {
      lines += ' ';
      ++used;
    }
    lines += word;
  }
  return lines + '\n';
}

void TextPage::command(std::string_view start, std::string_view options, std::string_view lead) {
  const std::string line = std::string(lead) + printable(start);
  const bool fits = width_of(line) + 1 + options.size() <= style_.width;
  text_ += fmt::format("{}{}{}\n", line, fits ? " " : " \\\n" + std::string(lead.size(), ' '),
                       printable(options));
}

void TextPage::table(const Table& table) {
  if (table.rows.empty()) {
    return;
  }
  std::vector<Cells> lines{table.header};
  std::ranges::transform(table.header, lines.front().begin(), printable);
  for (const Cells& row : table.rows) {
    Cells& cells = lines.emplace_back(table.header.size());
    for (std::size_t column = 0; column < std::min(row.size(), cells.size()); ++column) {
      cells[column] = column == 0 ? first_cell(row[column]) : printable(row[column]);
    }
  }
  if (table.rows_left_out > 0) {
    lines.front().front() +=
        fmt::format(" ({} of {})", model::format_count(table.rows.size()),
                    model::format_count(table.rows.size() + table.rows_left_out));
  }
  if (!style_.all) {
    const std::size_t room = column_widths(lines, table.text_columns, style_.width).front();
    for (std::size_t row = 0; row < table.shorter_names.size(); ++row) {
      std::string& name = lines[row + 1].front();
      name = fitted(name, table.shorter_names[row], room);
    }
  }
  const std::vector<std::size_t> widths = column_widths(lines, table.text_columns, style_.width);
  heading_line(aligned(lines.front(), widths, table.text_columns));
  for (std::size_t row = 1; row < lines.size(); ++row) {
    text_ += aligned(lines[row], widths, table.text_columns) + '\n';
  }
}

}  // namespace landfall::report
