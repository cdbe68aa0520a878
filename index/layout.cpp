#include "index/layout.hpp"

#include "formats/journal/system/environment.hpp"
#include "formats/symbols/debug_files.hpp"
#include "index/build_identity.hpp"
#include "index/check.hpp"

namespace landfall::index {
namespace {

using namespace model;

constexpr std::string_view signature = "Landfall index ";

std::string first_line() {
  return std::string(signature).append(build_identity()) + '\n';
}

}  // namespace

std::string head_file_of(const Head& head) {
  const shards::Bytes packed = shards::pack(head);
  return first_line() + shards::pack(checksum_of(packed)) + packed;
}

Head parse_head(std::string_view file) {
  if (!file.starts_with(first_line())) {
    const bool is_an_index = file.starts_with(signature) && file.find('\n') != file.npos;
    throw Unusable(is_an_index ? "is of another build of Landfall" : "is damaged");
  }
  file.remove_prefix(first_line().size());
  const auto checksum = shards::unpack<std::uint64_t>(file);
  file.remove_prefix(sizeof checksum);
  if (checksum_of(file) != checksum) {
    throw Unusable("is damaged: its head fails its checksum");
  }
  return shards::unpack<Head>(file);
}

// These two are defined here because packing the head instantiates the same templates, which are
// slow to compile.
shards::Bytes pack(const Figures& figures) {
  return shards::pack(figures);
}

Figures unpack_figures(std::string_view bytes) {
  auto figures = shards::unpack<Figures>(bytes);
  check_figures(figures);
  return figures;
}

void take_processes(std::span<const std::unique_ptr<DataFile>> files, Figures& figures,
                    scene::DrawingTables& drawing) {
  Trace& trace = figures.trace;
  analysis::Analysis& analysis = figures.analysis;
  const std::size_t ranks = trace.ranks.size();
  trace.sharding = {};
  analysis.matching.partner.resize(ranks);
  analysis.matching.unpaired.resize(ranks);
  analysis.matching.links.resize(ranks);
  analysis.split.wait_states.resize(ranks);
  analysis.critical_path.segments.resize(ranks);
  analysis.delays.resize(ranks);
  drawing.processes.resize(ranks + trace.other_processes.size());
  for (const std::unique_ptr<DataFile>& file : files) {
    for (auto values = file->values(); !values.done();) {
      const auto id = values.next<scene::ProcessId>();
      const Rank rank(id.index());
      values(drawing.processes[id]);
      if (trace.ranks.ids().contains(rank)) {
        values(trace.ranks[rank], analysis.matching.partner[rank]);
        visit_tables_of(analysis, rank, values);
      } else {
        values(trace.other_processes[id.index() - ranks]);
      }
    }
  }
}

std::string present_debug_files() {
  return formats::journal::variable(formats::symbols::debug_files_variable);
}

}  // namespace landfall::index
