#include "index/figures.hpp"

#include "model/outline.hpp"

namespace landfall::index {
namespace {

using analysis::Analysis;

Analysis without_tables(const Analysis& all) {
  const analysis::CriticalPath& path = all.critical_path;
  static_assert(shards::count_members<Analysis>() == 21, "copy any new figure");
  static_assert(shards::count_members<analysis::CriticalPath>() == 7);
  return {
      all.depth,
      {.eager_limit = all.matching.eager_limit, .counts = all.matching.counts},
      {.unknown = all.split.unknown},
      all.efficiency,
      all.cores,
      all.hybrid,
      all.file_works,
      all.accounts,
      all.account,
      all.region_totals,
      all.steps,
      all.parts,
      all.roles,
      {path.length, {}, path.by_rank, path.pieces, path.tracer_pauses, path.profile, path.unknown},
      all.causes,
      all.findings,
      all.remarks,
      all.blind_spots,
      all.open_calls};
}

}  // namespace

Figures figures_of(const analysis::AnalysedRun& run) {
  static_assert(shards::count_members<model::Trace>() == 11, "copy it in model::outline_of");
  Figures figures{model::outline_of(run.trace), without_tables(run.analysis), run.statistics};
  figures.trace.sharding = {model::ShardId(1), {}};
  figures.trace.sharding.of_rank.resize(run.trace.ranks.size(), model::ShardId(0));
  return figures;
}

}  // namespace landfall::index
