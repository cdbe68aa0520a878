// The charts. Each is made once for a choice, and then drawn and pointed at many times.
#pragma once

#include "query/requests.hpp"
#include "query/study.hpp"
#include "report/heat_map.hpp"
#include "scene/charts.hpp"
#include "scene/time_shares.hpp"

namespace landfall::query {

using Chart = std::variant<scene::BarChart, scene::ArrivalCurve, report::Matrix,
                           scene::SizeHistogram, scene::TimeShares, report::HeatMap>;

/// It may refer to the study.
Chart make_chart(Study& study, const ChartChoice& choice, const model::Progress& progress);
/// `choice` must be the one that the chart was made for, apart from its marks and its window.
scene::Scene draw_chart(const Chart& chart, const scene::TraceIndex& index,
                        const ChartChoice& choice, scene::Size size, const scene::Theme& theme);

/// Keeps the last chart of each kind. Threads may share it.
class Charts {
 public:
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

scene::ArrivalCurve answer(Study& study, const CountArrivals& request,
                           const model::Progress& progress);

}  // namespace landfall::query
