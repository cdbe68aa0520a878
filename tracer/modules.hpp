// The programs and libraries that are loaded in this process.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace landfall::tracer {

struct LoadedModule {
  std::string path;  ///< As the loader has it: empty for the program.
  std::uintptr_t bias = 0;
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  std::string file_name() const { return path.substr(path.rfind('/') + 1); }
  bool is_tracer() const { return file_name().starts_with("liblandfall"); }
};

std::vector<LoadedModule> loaded_modules();

}  // namespace landfall::tracer
