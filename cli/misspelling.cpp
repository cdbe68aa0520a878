#include "cli/misspelling.hpp"

#include <algorithm>
#include <cctype>

namespace landfall::cli {
namespace {

/// The fewest insertions, deletions, changes and swaps of neighbours that turn `a` into `b`.
std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::vector<std::size_t>> edits(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        edits[i][j] = i + j;
        continue;
      }
      edits[i][j] = std::min({edits[i - 1][j] + 1, edits[i][j - 1] + 1,
                              edits[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        edits[i][j] = std::min(edits[i][j], edits[i - 2][j - 2] + 1);
      }
    }
  }
  return edits.back().back();
}

/// The word in lower case and without leading dashes, so that neither counts as an edit.
std::string letters_of(const std::string& word) {
  std::string letters = word.substr(std::min(word.find_first_not_of('-'), word.size()));
  for (char& letter : letters) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return letters;
}

}  // namespace

std::optional<std::string> likely_meant(const std::string& word,
                                        const std::vector<std::string>& known) {
  constexpr std::size_t letters_per_edit = 3;
  const std::string typed = letters_of(word);
  std::optional<std::string> nearest;
  std::size_t fewest = typed.size() / letters_per_edit + 1;
  for (const std::string& candidate : known) {
    const std::string letters = letters_of(candidate);
    const bool is_shortened = typed.size() >= letters_per_edit && letters.starts_with(typed);
    const std::size_t edits = is_shortened ? 1 : edit_distance(typed, letters);
    if (edits < fewest) {
      fewest = edits;
      nearest = candidate;
    }
  }
  return nearest;
}

}  // namespace landfall::cli
