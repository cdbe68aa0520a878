// `landfall render`: draws the timeline and its charts into a file, with no display.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/trace_options.hpp"
#include "scene/scene.hpp"

namespace landfall::cli {

struct PictureSize {
  int width = 0;
  int height = 0;
};

struct RenderOptions {
  TraceOptions trace;
  std::filesystem::path output;  ///< Ends in .png or .svg, in any case.
  std::optional<PictureSize> size;
  std::string finding;  ///< A kind, or a number counted from 1; empty for none.
  bool typical = false;
  /// Any of "timeline", "steps", "ranks" and "tree", from the top down. Empty for the default.
  std::vector<std::string> parts;
  std::string theme = "light";  ///< Or "dark".
};

/// As SVG, or as PNG if the name ends in that. The viewer then takes this process's place.
void write_picture(const std::filesystem::path& file, const std::function<scene::Scene()>& draw);

int render(const RenderOptions& options);

}  // namespace landfall::cli
