// Several files in one fuzzer input. make_seeds.py writes the same form.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <string>
#include <string_view>

namespace landfall::fuzz {

inline constexpr std::string_view next_file = "<file>";
/// Stands for a run of zeros, which keeps a journal's mostly empty pages out of the input.
inline constexpr std::string_view zeros = "<0>";
inline constexpr std::size_t zeros_length = 4096;

/// Returns what comes before `mark`, and removes that and the mark from `text`.
inline std::string_view take_until(std::string_view& text, std::string_view mark) {
  const std::string_view taken = text.substr(0, text.find(mark));
  text.remove_prefix(std::min(text.size(), taken.size() + mark.size()));
  return taken;
}

inline void unpack(const std::uint8_t* data, std::size_t size, const std::filesystem::path& folder,
                   std::initializer_list<const char*> names) {
  std::string_view input(reinterpret_cast<const char*>(data), size);
  for (const char* name : names) {
    std::filesystem::create_directories((folder / name).parent_path());
    std::ofstream file(folder / name, std::ios::binary);
    for (std::string_view packed = take_until(input, next_file); !packed.empty();) {
      const bool has_zeros = packed.find(zeros) != std::string_view::npos;
      file << take_until(packed, zeros) << std::string(has_zeros ? zeros_length : 0, '\0');
    }
  }
}

}  // namespace landfall::fuzz
