#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string>

namespace landfall::formats::symbols {

/// "solve(int)" for "_Z5solvei". Any other name comes back as it is.
inline std::string demangled(const std::string& name) {
  if (!name.starts_with("_Z")) {
    return name;  // Or a C function "f" would be read as the type float.
  }
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), &std::free);
  return text ? text.get() : name;
}

}  // namespace landfall::formats::symbols
