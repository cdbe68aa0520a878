#include "cli/render.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <system_error>

#include "cli/destination.hpp"
#include "cli/exec_viewer.hpp"
#include "cli/exit_status.hpp"
#include "cli/open_trace.hpp"
#include "cli/terminal.hpp"
#include "cli/values.hpp"
#include "query/picture_pair.hpp"
#include "report/exports/picture_format.hpp"
#include "report/exports/svg.hpp"
#include "scene/handover.hpp"

namespace landfall::cli {
namespace {

namespace findings = analysis::findings;

void check_finding_name(const std::string& name) {
  const bool is_number = name.find_first_not_of("0123456789") == std::string::npos;
  if (!is_number && !findings::kind_named(name)) {
    throw UsageError("--finding: expected a number, or a kind such as hidden_completion, not " +
                     name);
  }
}

query::Render request_of(const RenderOptions& options) {
  query::Render request = options.request;
  request.is_dark = options.theme == "dark";
  if (options.size) {
    request.size = {static_cast<double>(options.size->width),
                    static_cast<double>(options.size->height)};
  }
  const auto show = [&request](query::Part part) {
    if (std::ranges::count(request.parts, part) == 0) {
      request.parts.push_back(part);
    }
  };
  if (options.heat) {
    request.chart.figure = *options.heat;
    show(query::Part::heat_map);
  }
  if (options.matrix) {
    request.chart.link_figure = *options.matrix;
  }
  if (options.matrix || request.chart.traffic != query::TrafficKind::messages) {
    show(query::Part::matrix);
  }
  if (request.chart.traffic != query::TrafficKind::messages &&
      request.chart.link_figure > scene::LinkFigure::count) {
    throw UsageError(
        "--traffic: only messages have times of their own; take --matrix bytes or count");
  }
  return request;
}

query::Picture draw_pair(const RenderOptions& options, const query::Render& request) {
  TraceOptions second = options.trace;
  second.name = options.second;
  const std::array sources{options.trace.source(), second.source()};
  const std::array sessions{query::open_session(sources[0]), query::open_session(sources[1])};
  query::Picture picture =
      query::render_pair({{{*sessions[0], sources[0].name()}, {*sessions[1], sources[1].name()}}},
                         request, ProgressLine().progress());
  for (const std::string& warning : picture.warnings) {
    warn(warning);
  }
  return picture;
}

scene::Scene draw(const RenderOptions& options, const query::Render& request) {
  query::Picture picture = options.second.empty() ? ask_once(options.trace.source(), request)
                                                  : draw_pair(options, request);
  tell_hint(picture.hint);
  return std::move(picture.scene);
}

void put_on_stdin(std::string_view bytes) {
  const int file = memfd_create("landfall-scene", 0);
  if (file < 0 || pwrite(file, bytes.data(), bytes.size(), 0) != std::ssize(bytes) ||
      dup2(file, STDIN_FILENO) < 0) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot pass the picture to the viewer");
  }
}

}  // namespace

void write_picture(const std::filesystem::path& file, const std::function<scene::Scene()>& draw) {
  if (report::picture_format_of(file) == report::PictureFormat::png) {
    const std::filesystem::path viewer = find_viewer("PNG");
    put_on_stdin(scene::pack(draw()));
    exec_viewer(viewer, {"--paint", file});
  }
  write_result(file, [&](report::Output& output) { output.write(report::svg_of(draw())); });
}

int render(const RenderOptions& options) {
  check_finding_name(options.request.finding);
  const query::Render request = request_of(options);
  write_picture(options.output, [&] { return draw(options, request); });
  return exit_status::done;
}

}  // namespace landfall::cli
