#include "model/command_line.hpp"

#include <algorithm>
#include <string_view>

#include "model/printable.hpp"

namespace landfall::model {
namespace {

/// In the largest unit that loses nothing.
std::string exact_time(Time time) {
  std::int64_t count = time.count();
  for (const char* unit : {"ns", "us", "ms"}) {
    if (count % 1000 != 0) {
      return std::to_string(count) + unit;
    }
    count /= 1000;
  }
  return std::to_string(count) + "s";
}

bool is_plain(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         std::string_view("0123456789_-+./:,@%").find(letter) != std::string_view::npos;
}

/// A word that the shell makes with printf, which every POSIX shell has. A command substitution
/// drops final line breaks, so those take the newer `$'...'`.
std::string word_from_printf(std::string_view text) {
  std::string line_breaks;
  for (; text.ends_with('\n'); text.remove_suffix(1)) {
    line_breaks += R"($'\n')";
  }
  std::string format;
  for (const char letter : text) {
    if (is_plain(letter) && letter != '%' && !(letter == '-' && format.empty())) {
      format += letter;
      continue;
    }
    format += '\\';
    for (const int shift : {6, 3, 0}) {
      format += static_cast<char>('0' + ((static_cast<unsigned char>(letter) >> shift) & 7));
    }
  }
  return "\"$(printf '" + format + "')\"" + line_breaks;
}

}  // namespace

std::string shell_word(const std::string& text) {
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) {
    return text;
  }
  if (printable(text) != text) {
    return word_from_printf(text);
  }
  std::string word = "'";
  for (const char letter : text) {
    word += letter == '\'' ? R"('\'')" : std::string(1, letter);
  }
  return word + "'";
}

std::string trace_word(const std::string& path) {
  // The slash keeps a folder's final line break, in any shell.
  return shell_word((path.starts_with('-') ? "./" : "") + path + (path.ends_with('\n') ? "/" : ""));
}

std::string selection_options(const Selection& selection) {
  std::string options;
  if (selection.time.begin != all_time.begin) {
    options += " --begin " + exact_time(selection.time.begin);
  }
  if (selection.time.end != all_time.end) {
    options += " --end " + exact_time(selection.time.end);
  }
  for (const IdRange<Rank>& range : selection.ranks) {
    options += &range == &selection.ranks.front() ? " --ranks " : ",";
    options += std::to_string(range.first.index());
    if (range.size() > 1) {
      options += "-" + std::to_string(range.last.previous().index());
    }
  }
  return options.erase(0, 1);
}

}  // namespace landfall::model
