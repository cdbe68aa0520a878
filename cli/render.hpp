// `landfall render`: draws the timeline and its charts into a file, with no display.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/trace_options.hpp"
#include "query/requests/charts.hpp"

namespace landfall::cli {

struct PictureSize {
  int width = 0;
  int height = 0;
};

struct RenderOptions {
  TraceOptions trace;
  std::filesystem::path second;  ///< Another run, or empty.
  std::filesystem::path output;  ///< Ends in .png or .svg, in any case.
  std::optional<PictureSize> size;
  std::string theme = "light";        ///< Or "dark".
  std::optional<scene::Figure> heat;  ///< Each of these two also asks for its chart.
  std::optional<scene::LinkFigure> matrix;
  query::Render request;  ///< Without what the members above give.
};

/// As SVG or PNG, by its name. For PNG the viewer takes this process's place.
void write_picture(const std::filesystem::path& file, const std::function<scene::Scene()>& draw);

int render(const RenderOptions& options);

}  // namespace landfall::cli
