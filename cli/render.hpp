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
  std::optional<scene::Figure> heat;  ///< Giving `heat` or `matrix` also shows that chart.
  std::optional<scene::LinkFigure> matrix;
  query::Render request;  ///< Still lacks the size, theme and figures above.
};

/// Writes SVG or PNG, as the file's name says. For PNG it execs the viewer, and does not return.
void write_picture(const std::filesystem::path& file, const std::function<scene::Scene()>& draw);

int render(const RenderOptions& options);

}  // namespace landfall::cli
