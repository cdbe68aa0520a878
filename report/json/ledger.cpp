#include "report/json/ledger.hpp"

#include <fmt/chrono.h>

#include <ctime>

#include "report/json/lists.hpp"
#include "report/json/values.hpp"
#include "report/text/circumstances.hpp"
#include "report/text/memory_peak.hpp"
#include "report/text/verdict.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;

Json phase_json(const ledger::Phase& phase) {
  Json frames = Json::array();
  for (const Site& site : phase.frames) {
    frames.push_back(frame_json(site));
  }
  return {{"name", phase.name}, {"frames", std::move(frames)}, {"total_s", in_seconds(phase.time)}};
}

Json job_json(const Trace& trace) {
  Json started;
  if (trace.run.started) {
    started = fmt::format("{:%FT%TZ}",
                          fmt::gmtime(std::time_t{trace.run.started->time_since_epoch().count()}));
  }
  const std::optional<MemoryPeak> peak = memory_peak(trace);
  const std::size_t hosts = count_hosts(trace);
  return {{"id", text_or_null(trace.run.job_id)},
          {"started", std::move(started)},
          {"hosts", hosts > 0 ? Json(hosts) : Json()},
          {"peak_memory_bytes", peak ? Json(peak->bytes) : Json()},
          {"peak_memory_is_lower_bound", peak && peak->is_lower_bound}};
}

}  // namespace

Json ledger_json(const ledger::Account& account) {
  Json figures{{"held_s", in_seconds(account.held())}};
  for (std::size_t at = 0; at < heading_keys.size(); ++at) {
    figures[heading_keys.at(at)] = in_seconds(account.times.at(at));
  }
  return figures;
}

void write_ledger(const AnalysedRun& run, JsonStream& stream) {
  const ledger::Phases phases = ledger::find_phases(run);
  stream.member("verdict", dump(verdict(run, phases)));
  stream.member("ledger", dump(ledger_json(run.analysis.account)));
  write_array(stream, "phases", phases.list, phase_json);
  write_array(stream, "ranges", listed_ranges(run, stream.extent()),
              [&](const Listed<RangeRow>& listed) {
                return listed_json(stream, "ranges", listed, [&](const RangeRow& row) {
                  const Region& region = run.trace.definitions.regions[row.region];
                  return Json{{"name", listed.merged == 0 ? Json(region.name) : Json()},
                              {"source", name_of(region.source)},
                              {"count", row.count},
                              {"total_s", in_seconds(row.time)}};
                });
              });
  stream.member("job", dump(job_json(run.trace)));
}

}  // namespace landfall::report
