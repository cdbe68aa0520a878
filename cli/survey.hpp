// `landfall survey`: which of many jobs need help.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

namespace landfall::cli {

enum class SurveyFormat : std::uint8_t { text, json, csv, html };

struct SurveyOptions {
  std::vector<std::filesystem::path> paths;
  std::filesystem::path output;        ///< Empty for stdout.
  std::optional<SurveyFormat> format;  ///< Without one, the output's extension decides.
  bool all = false;
};

int survey(const SurveyOptions& options);

}  // namespace landfall::cli
