// The panels' charts. Each is made once for a choice, and then drawn and pointed at many times.
#pragma once

#include "query/requests.hpp"
#include "query/study.hpp"
#include "scene/arrival_curve.hpp"
#include "scene/charts.hpp"
#include "scene/time_shares.hpp"

namespace landfall::query {

/// Threads may share it.
class Charts {
 public:
  using Chart = std::variant<scene::BarChart, scene::ArrivalCurve, scene::TrafficMatrix,
                             scene::SizeHistogram, scene::TimeShares>;

  scene::Scene draw(Study& study, const DrawChart& request, const model::Progress& progress);
  Pointed point_at(Study& study, const PointAtChart& request, const model::Progress& progress);

 private:
  struct Kept {
    std::mutex mutex;
    shards::Bytes choice;
    std::shared_ptr<const Chart> chart;
  };

  std::shared_ptr<const Chart> chart_for(Study& study, ChartChoice choice,
                                         const model::Progress& progress);

  std::array<Kept, shards::count_enumerators<ChartChoice::Kind>()> kept_;
};

const std::vector<analysis::MatrixCell>& matrix_of(const analysis::Statistics& statistics,
                                                   TrafficKind traffic);

}  // namespace landfall::query
