// Lays out paragraphs and tables in columns of text. Whatever it is given is made printable.
#pragma once

#include <string>
#include <string_view>

#include "report/text/report.hpp"
#include "report/text/text.hpp"

namespace landfall::report {

class TextPage {
 public:
  explicit TextPage(const TextStyle& style) : style_(style) {}

  /// After an empty line, unless it opens the page.
  void heading(std::string_view text);
  void empty_line() { text_ += '\n'; }
  /// Wraps `text`, with a hanging indent after `lead`. `lead` is not escaped, so it must not come
  /// from a trace.
  void paragraph(std::string_view text, std::string_view lead = "");
  /// The same, but a line breaks after a comma where it has one.
  void list(std::string_view items, std::string_view lead);
  /// A shell command that can be pasted: it wraps only before `options`, after a backslash.
  void command(std::string_view start, std::string_view options, std::string_view lead);
  /// Nothing if it has no rows. A name that is too long for its column gives way to a shorter one;
  /// without any, or with TextStyle::all, it gets a line of its own.
  void table(const Table& table);

  std::size_t count_lines() const;
  const std::string& text() const { return text_; }

 private:
  /// Whole lines: the first after `lead`, the others after `indent`.
  std::string wrapped(std::string_view text, std::string_view lead,
                      const std::string& indent) const;
  void heading_line(const std::string& line);

  TextStyle style_;
  std::string text_;
};

}  // namespace landfall::report
