#include "runs/scale/study.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <stdexcept>
#include <utility>

#include "analysis/rates.hpp"
#include "runs/repeats.hpp"
#include "runs/scale/forecast.hpp"
#include "runs/scale/laws.hpp"
#include "runs/scale/limits.hpp"

namespace landfall::runs::scale {
namespace {

using model::Seconds;

void require_one_program(const std::vector<Run>& runs) {
  const Summary* first = nullptr;
  for (const Run& run : runs) {
    const Summary& summary = run.summary;
    if (summary.program.empty()) {
      continue;
    }
    if (first == nullptr) {
      first = &summary;
    } else if (summary.program != first->program) {
      throw std::runtime_error(
          fmt::format("{} is a run of {}, and {} one of {}; a scaling study needs one program",
                      first->name, first->program, summary.name, summary.program));
    }
  }
}

void sort_into_sizes(std::vector<Run> runs, Study& study) {
  std::ranges::stable_sort(
      runs, {}, [](const Run& run) { return std::pair(run.summary.ranks, run.summary.time); });
  for (Run& run : runs) {
    if (run.summary.is_incomplete || run.summary.time == model::Duration::zero()) {
      study.left_out.push_back(run.summary.name);
      continue;
    }
    if (study.sizes.empty() || study.sizes.back().ranks != run.summary.ranks) {
      study.sizes.push_back({run.summary.ranks});
    }
    study.sizes.back().runs.push_back(std::move(run));
  }
  if (study.sizes.empty()) {
    throw std::runtime_error(
        fmt::format("{} {} not on record from MPI_Init to MPI_Finalize", study.left_out.front(),
                    study.left_out.size() == 1 ? "is" : "and the other runs are"));
  }
}

/// The time outside MPI of all cores together, less their share of what they spent without a CPU.
double work_of(const Summary& run, bool by_ledger) {
  const double outside_mpi = run.factors ? run.factors->parallel : 0;
  if (by_ledger && run.ledger) {
    return outside_mpi * model::in_seconds(run.ledger->held() -
                                           (*run.ledger)[analysis::ledger::Heading::without_cpu]);
  }
  return outside_mpi * model::in_seconds(run.time) * static_cast<double>(run.ranks);
}

/// The work of a fixed problem goes with the ranks to the power of 0, and that of a growing one to
/// the power of 1.
void tell_problem(Study& study, std::optional<Problem> given) {
  constexpr double midway = 0.5;
  constexpr double least_clear_distance = 0.2;
  const bool by_ledger = std::ranges::all_of(study.sizes, [](const Size& size) {
    return size.typical().summary.ledger && !size.typical().summary.has_gap;
  });
  std::vector<Measure> work;
  for (const Size& size : study.sizes) {
    work.push_back({static_cast<double>(size.ranks), work_of(size.typical().summary, by_ledger)});
  }
  if (const std::optional<PowerLaw> law = fit_power_law(work)) {
    study.work_per_doubling = std::exp2(law->exponent);
    study.problem = law->exponent < midway ? Problem::fixed : Problem::growing;
    study.problem_is_clear = std::abs(law->exponent - midway) >= least_clear_distance;
  }
  study.problem_was_given = given.has_value();
  study.problem = given.value_or(study.problem);
}

/// Each rank is taken to hold as many cores as in the measured size `like`.
Point point_at(const Study& study, std::size_t ranks, Estimate estimate, const Size& like) {
  constexpr double seconds_in_an_hour = 3600;
  const Size& smallest = study.sizes.front();
  Point point{.ranks = ranks, .estimate = estimate, .is_measured = like.ranks == ranks};
  point.efficiency = study.ideal(smallest.time(), ranks) / estimate.time;
  point.speed_up =
      point.efficiency * static_cast<double>(ranks) / static_cast<double>(smallest.ranks);
  if (const std::optional<double> cores = like.typical().cores()) {
    point.core_hours = *cores * static_cast<double>(ranks) / static_cast<double>(like.ranks) *
                       estimate.time.count() / seconds_in_an_hour;
  }
  return point;
}

void fill_curve(Study& study, const std::set<std::size_t>& asked) {
  std::map<std::size_t, Point> curve;
  for (const Size& size : study.sizes) {
    curve[size.ranks] = point_at(
        study, size.ranks,
        {size.time(), size.runs.front().summary.time, size.runs.back().summary.time}, size);
  }
  const auto predict = [&](std::size_t ranks) {
    if (!curve.contains(ranks)) {
      curve[ranks] = point_at(study, ranks, forecast(study.sizes, ranks), study.sizes.back());
    }
  };
  for (const std::size_t ranks : asked) {
    if (const std::optional<Refusal> refusal = refusal_to_forecast(study.sizes, ranks)) {
      study.refusal = refusal;
      study.refused_ranks.push_back(ranks);
      continue;
    }
    for (std::size_t on_the_way = 2 * study.sizes.back().ranks; on_the_way < ranks;
         on_the_way *= 2) {
      predict(on_the_way);
    }
    predict(ranks);
    curve[ranks].was_asked_for = true;
  }
  for (const auto& entry : curve) {
    study.curve.push_back(entry.second);
  }
}

}  // namespace

std::vector<double> Size::seconds() const {
  std::vector<double> seconds;
  seconds.reserve(runs.size());
  for (const Run& run : runs) {
    seconds.push_back(model::in_seconds(run.summary.time));
  }
  return seconds;
}

Seconds Size::time() const {
  return Seconds(median_of(seconds()));
}

std::optional<double> Run::cores() const {
  if (!summary.ledger || summary.ledger->held() == model::Duration::zero()) {
    return std::nullopt;
  }
  return analysis::share(summary.ledger->held(), summary.time);
}

const Point& Study::fastest() const {
  return *std::ranges::min_element(curve, {},
                                   [](const Point& point) { return point.estimate.time; });
}

const Point& Study::largest_efficient() const {
  auto point = std::ranges::find(curve, sizes.front().ranks, &Point::ranks);
  while (point + 1 != curve.end() && (point + 1)->efficiency >= least_efficiency) {
    ++point;
  }
  return *point;
}

Seconds Study::ideal(Seconds at_smallest, std::size_t ranks) const {
  return problem == Problem::growing
             ? at_smallest
             : at_smallest * static_cast<double>(sizes.front().ranks) / static_cast<double>(ranks);
}

std::optional<double> Study::computation_scaling(const Size& size) const {
  const std::optional<Factors>& at_smallest = sizes.front().typical().summary.factors;
  const std::optional<Factors>& factors = size.typical().summary.factors;
  if (!at_smallest || !factors || factors->parallel <= 0) {
    return std::nullopt;
  }
  return ideal(at_smallest->parallel * sizes.front().time(), size.ranks) /
         (factors->parallel * size.time());
}

std::string Study::program() const {
  for (const Size& size : sizes) {
    if (!size.typical().summary.program.empty()) {
      return size.typical().summary.program;
    }
  }
  return "";
}

Study study_runs(std::vector<Run> runs, const Request& request) {
  require_one_program(runs);
  Study study{.least_efficiency = request.least_efficiency};
  sort_into_sizes(std::move(runs), study);
  tell_problem(study, request.problem);
  fill_curve(study, {request.ranks.begin(), request.ranks.end()});
  study.limits = find_limits(study);
  return study;
}

}  // namespace landfall::runs::scale
