#include "query/source.hpp"

#include <algorithm>
#include <filesystem>

namespace landfall::query {

Source Source::named(const std::string& name, model::Selection selection,
                     analysis::StepChoice steps) {
  Source source{name, std::move(selection), std::move(steps)};
  // An IPv6 address stands in brackets.
  const std::size_t bracket = name.find("]:");
  const bool has_brackets = bracket != std::string::npos && name.find('[') < name.find(':');
  const std::size_t colon = has_brackets ? bracket + 1 : name.find(':');
  std::error_code ignored;
  if (colon == 0 || colon == std::string::npos || name.find('/') < colon ||
      exists(std::filesystem::symlink_status(name, ignored))) {
    return source;
  }
  source.host = name.substr(0, colon);
  std::erase_if(source.host, [](char letter) { return letter == '[' || letter == ']'; });
  source.path = colon + 1 < name.size() ? name.substr(colon + 1) : ".";
  // ssh puts the name into a ProxyCommand, where a shell reads it.
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("@._-:%+").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (source.host.empty() || source.host.starts_with('-') ||
      !std::ranges::all_of(source.host, is_plain)) {
    throw std::runtime_error(name + ": No such file or directory, and \"" + source.host +
                             "\" is not the name of a host");
  }
  return source;
}

std::string Source::name() const {
  if (host.find(':') == std::string::npos) {
    return host.empty() ? path : host + ':' + path;
  }
  const std::size_t address = host.rfind('@') + 1;
  return host.substr(0, address) + '[' + host.substr(address) + "]:" + path;
}

}  // namespace landfall::query
