// Guesses which of the known words a user meant.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace landfall::cli {

/// The nearest of `known` that `word` abbreviates or misspells, if there is one.
std::optional<std::string> likely_meant(const std::string& word,
                                        const std::vector<std::string>& known);

}  // namespace landfall::cli
