// Says what is wrong with a command line, in place of CLI11's own messages.
#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "cli/misspelling.hpp"

namespace landfall::cli {

inline std::string guess(const std::string& word, const std::vector<std::string>& known) {
  const std::optional<std::string> meant = likely_meant(word, known);
  return meant ? "; did you mean " + *meant + "?" : "";
}

inline std::string explain_unknown_subcommand(const CLI::App& app, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) {
    names.push_back(command->get_name());
  }
  const std::string hint = guess(word, names);
  return "\"" + word + "\" is not a subcommand" +
         (hint.empty() ? "; use one of " + CLI::detail::join(names, ", ") : hint);
}

inline std::string explain_unknown_option(const CLI::App& app, const CLI::App& command,
                                          const std::string& option) {
  std::vector<std::string> takers;
  for (const CLI::App* other : app.get_subcommands({})) {
    if (other->get_option_no_throw(option) != nullptr) {
      takers.push_back(other->get_name());
    }
  }
  std::vector<std::string> names;
  for (const CLI::Option* known : command.get_options()) {
    for (const std::string& name : known->get_lnames()) {
      names.push_back("--" + name);
    }
  }
  return command.get_name() + " has no option " + option +
         (takers.empty() ? guess(option, names)
                         : "; it belongs to " + CLI::detail::join(takers, ", "));
}

/// The message for a wrong command line. An unknown word is reported first, since it usually causes
/// whatever else CLI11 objects to.
inline std::string explain(const CLI::App& app, const CLI::ParseError& error) {
  const auto is_option = [](const std::string& word) {
    return word.starts_with('-') && word.find_first_not_of('-') != std::string::npos;
  };
  if (const std::vector<std::string> words = app.remaining(); !words.empty()) {
    return is_option(words.front()) ? words.front() + ": options come after the subcommand"
                                    : explain_unknown_subcommand(app, words.front());
  }
  for (const CLI::App* command : app.get_subcommands()) {
    const std::vector<std::string> words = command->remaining();
    if (const auto option = std::find_if(words.begin(), words.end(), is_option);
        option != words.end()) {
      return explain_unknown_option(app, *command, option->substr(0, option->find('=')));
    }
    if (!words.empty() && words.back() != "--") {
      return "\"" + words.back() + "\" is one argument too many for " + command->get_name();
    }
  }
  return error.what();
}

}  // namespace landfall::cli
