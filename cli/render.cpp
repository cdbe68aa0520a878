#include "cli/render.hpp"

#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

#include <system_error>

#include "cli/destination.hpp"
#include "cli/exec_viewer.hpp"
#include "cli/exit_status.hpp"
#include "cli/open_trace.hpp"
#include "cli/terminal.hpp"
#include "cli/values.hpp"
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

scene::Scene draw(const RenderOptions& options) {
  query::Render request{std::nullopt, options.finding, options.typical, options.parts,
                        options.theme == "dark"};
  if (options.size) {
    request.size = {static_cast<double>(options.size->width),
                    static_cast<double>(options.size->height)};
  }
  query::Picture picture = ask_once(options.trace.source(), request);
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
  if (strcasecmp(file.extension().c_str(), ".png") == 0) {
    const std::filesystem::path viewer = find_viewer("PNG");
    put_on_stdin(scene::pack(draw()));
    exec_viewer(viewer, {"--paint", file});
  }
  write_result(file, [&](report::Output& output) { output.write(report::svg_of(draw())); });
}

int render(const RenderOptions& options) {
  check_finding_name(options.finding);
  write_picture(options.output, [&] { return draw(options); });
  return exit_status::done;
}

}  // namespace landfall::cli
