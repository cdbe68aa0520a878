#include "runs/compare/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "analysis/thresholds.hpp"
#include "model/wording.hpp"
#include "runs/repeats.hpp"

namespace landfall::runs::compare {
namespace {

/// The half-width of Student's 95% interval, in standard errors.
double students_t(std::size_t degrees_of_freedom) {
  constexpr std::array first{12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228};
  // Beyond the table, this is right to 0.02.
  return degrees_of_freedom <= first.size() ? first.at(degrees_of_freedom - 1)
                                            : 1.96 + 2.5 / static_cast<double>(degrees_of_freedom);
}

void require_repeats(const Side& side) {
  for (const TimedRun& run : side) {
    if (run.ranks != side.front().ranks) {
      throw std::runtime_error(fmt::format(
          "{} has {} and {} has {}, so they are not repeats of one run; `landfall scale` takes "
          "runs of several sizes",
          side.front().name, model::format_count(side.front().ranks, "rank"), run.name,
          model::format_count(run.ranks)));
    }
  }
}

std::optional<Interval> interval_of(const std::vector<double>& a, const std::vector<double>& b) {
  PooledDeviation deviation;
  deviation.add(a);
  deviation.add(b);
  if (deviation.degrees_of_freedom() == 0) {
    return std::nullopt;
  }
  const double error = deviation.value() * std::sqrt(1 / static_cast<double>(a.size()) +
                                                     1 / static_cast<double>(b.size()));
  const double factor = std::exp(students_t(deviation.degrees_of_freedom()) * error);
  const double ratio = mean_of(b) / mean_of(a);
  return Interval{ratio / factor - 1, ratio * factor - 1};
}

/// What the machine took is an estimate, so the answer must also hold if it took nothing, or twice
/// as much. The median runs decide that, so that one disturbed run among several does not.
bool holds_whatever_the_machine_took(const Check& check, bool is_slower, double limit) {
  return std::ranges::all_of(std::array{0.0, 2.0}, [&](double times) {
    const double change =
        median_of(seconds_of(check.b, times)) / median_of(seconds_of(check.a, times)) - 1;
    return (change > limit) == is_slower;
  });
}

/// The interval may reach across the limit by a difference that is not worth a user's time, but
/// never as far as no change at all. Otherwise a few runs could hardly ever give an answer. With a
/// limit of 5%, "slower" needs an interval above 0%, and "not slower" one below 10%.
bool stands_clear_of_spread(Interval interval, bool is_slower, double limit) {
  const double leeway = std::min(limit, analysis::least_share_gained);
  return is_slower ? interval.low > limit - leeway : interval.high <= limit + leeway;
}

void answer(Check& check, double change) {
  const double limit = check.limit.value_or(0);
  const bool is_slower = change > limit;
  const auto blames = [&check](const Side& side, bool TimedRun::*fault, Answer why) {
    const auto run = std::ranges::find(side, true, fault);
    if (run != side.end()) {
      check.answer = why;
      check.run_at_fault = run->name;
    }
    return run != side.end();
  };
  // A job that crashed early must never pass as faster, nor make a whole one seem slower.
  if (blames(is_slower ? check.a : check.b, &TimedRun::is_incomplete, Answer::incomplete)) {
    return;
  }
  const auto has_whole_run = [](const Side& side) {
    return !std::ranges::all_of(side, &TimedRun::is_excerpt);
  };
  if ((has_whole_run(check.a) || has_whole_run(check.b)) &&
      (blames(check.a, &TimedRun::is_excerpt, Answer::excerpt) ||
       blames(check.b, &TimedRun::is_excerpt, Answer::excerpt))) {
    return;
  }
  if (check.interval && !stands_clear_of_spread(*check.interval, is_slower, limit)) {
    check.answer = Answer::spread;
  } else if (!holds_whatever_the_machine_took(check, is_slower, limit)) {
    check.answer = check.machine_took_part() || !check.interval ? Answer::machine : Answer::spread;
  } else {
    check.answer = is_slower ? Answer::slower : Answer::not_slower;
  }
}

}  // namespace

bool Check::machine_took_part() const {
  const auto is_hit = [](const TimedRun& run) {
    return run.by_machine() > analysis::trifling_share * run.time;
  };
  return std::ranges::any_of(a, is_hit) || std::ranges::any_of(b, is_hit);
}

std::vector<double> seconds_of(const Side& side, double times) {
  std::vector<double> seconds;
  seconds.reserve(side.size());
  for (const TimedRun& run : side) {
    seconds.push_back(
        std::max(run.time - times * run.by_machine(), analysis::trifling_share * run.time).count());
  }
  return seconds;
}

Check check_runs(Side a, Side b, std::optional<double> limit) {
  require_repeats(a);
  require_repeats(b);
  Check check{std::move(a), std::move(b), limit};
  if (const auto empty = std::ranges::find(check.a, model::Seconds(), &TimedRun::time);
      empty != check.a.end()) {
    check.run_at_fault = empty->name;
    return check;
  }
  const std::vector<double> own_a = seconds_of(check.a, 1);
  const std::vector<double> own_b = seconds_of(check.b, 1);
  const double change = mean_of(own_b) / mean_of(own_a) - 1;
  check.measured_change = mean_of(seconds_of(check.b)) / mean_of(seconds_of(check.a)) - 1;
  check.change = change;
  check.interval = interval_of(own_a, own_b);
  answer(check, change);
  return check;
}

}  // namespace landfall::runs::compare
