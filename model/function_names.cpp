#include "model/function_names.hpp"

#include <array>
#include <cctype>

namespace landfall::model {
namespace {

constexpr std::string_view scope = "::";
constexpr std::size_t npos = std::string_view::npos;

/// The length of "operator<<" or "operator()" at the start of `text`; zero for anything else.
std::size_t length_of_operator(std::string_view text) {
  constexpr std::string_view word = "operator";
  if (!text.starts_with(word)) {
    return 0;
  }
  const std::string_view rest = text.substr(word.size());
  if (rest.starts_with("()") || rest.starts_with("[]")) {
    return word.size() + 2;
  }
  std::string_view symbols = rest.substr(0, rest.find_first_not_of("<>=!+-*/%&|^~,"));
  // In "operator+<double>", the bracket opens the template's arguments.
  if (symbols.ends_with('<') && symbols != "<" && symbols != "<<") {
    symbols.remove_suffix(1);
  }
  return symbols.empty() ? 0 : word.size() + symbols.size();
}

/// Empty if the brackets do not pair.
std::string outside_brackets(std::string_view text) {
  std::string kept;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (const std::size_t length = length_of_operator(text.substr(at)); length > 0) {
      kept += depth == 0 ? text.substr(at, length) : "";
      at += length - 1;
    } else if (std::string_view("<([{").find(text[at]) != npos) {
      ++depth;
    } else if (std::string_view(">)]}").find(text[at]) != npos) {
      --depth;
    } else if (depth == 0) {
      kept += text[at];
    }
  }
  return depth == 0 ? kept : "";
}

void erase_all(std::string& text, std::string_view part) {
  for (std::size_t at = text.find(part); at != npos; at = text.find(part, at)) {
    text.erase(at, part.size());
  }
}

/// Only the whole word: "void construct" keeps its name.
void erase_const(std::string& text) {
  constexpr std::string_view word = " const";
  for (std::size_t at = text.find(word); at != npos; at = text.find(word, at)) {
    const auto next = static_cast<unsigned char>(text[at + word.size()]);
    if (std::isalnum(next) != 0 || next == '_') {
      ++at;
    } else {
      text.erase(at, word.size());
    }
  }
}

}  // namespace

std::string qualified_name(std::string_view function) {
  // Other tools' regions may be any text, such as "!$omp for @a.c:3" or "time step".
  const bool has_signature = function.find_first_of("<([") != npos;
  std::string name = has_signature ? outside_brackets(function) : std::string(function);
  if (has_signature) {
    erase_const(name);
    erase_all(name, "::::operator()");
    name.erase(name.find_last_not_of(" &") + 1);
    name.erase(0, name.rfind(' ') + 1);
  }
  constexpr std::string_view in_module = "_MOD_";
  if (const std::size_t at = name.find(in_module); at != npos && name.starts_with("__")) {
    name.replace(at, in_module.size(), scope).erase(0, 2);
  }
  // GCC marks its copies of a function: "solve.constprop.0".
  for (const char* mark :
       {".cold", ".constprop.", ".isra.", ".part.", ".lto_priv.", "._omp_fn.", ".omp_outlined"}) {
    name.erase(std::min(name.size(), name.find(mark)));
  }
  return name.empty() ? std::string(function) : name;
}

std::string short_function_name(std::string_view function) {
  std::string name = qualified_name(function);
  const std::size_t last = name.rfind(scope);
  if (last == npos) {
    return name;
  }
  // An anonymous namespace has left an empty part.
  if (last == 0 || name[last - 1] == ':') {
    return name.substr(last + scope.size());
  }
  const std::size_t before = name.rfind(scope, last - 1);
  return before == npos ? name : name.substr(before + scope.size());
}

std::string code_name(const Site& site) {
  return site.function.empty() ? site.module.substr(site.module.rfind('/') + 1) + " (no symbol)"
                               : short_function_name(site.function);
}

std::string_view phrase_for(Sample::Activity activity) {
  constexpr std::array phrases{"in unknown code",    "in the kernel", "asleep",
                               "without a CPU",      "in the tracer", "waiting for other threads",
                               "waiting for the GPU"};
  return phrases.at(static_cast<std::size_t>(activity));
}

}  // namespace landfall::model
