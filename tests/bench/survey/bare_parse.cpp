// The yardstick for a survey: parses every file under a folder as JSON, and does nothing with it.
#include <cstddef>
#include <exception>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: bare_parse FOLDER\n";
    return 2;
  }
  std::size_t members = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(argv[1])) {
    if (entry.is_regular_file()) {
      std::string text(entry.file_size(), '\0');
      std::ifstream(entry.path()).read(text.data(), std::ssize(text));
      members += nlohmann::json::parse(text).size();
    }
  }
  std::cout << members << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
