#include "runs/scale/laws.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "runs/repeats.hpp"

namespace landfall::runs::scale {
namespace {

using Values = std::vector<double>;

double dot(const Values& a, const Values& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// One term, at each measure and at the ranks that are asked about.
struct SampledTerm {
  Values weighted;  ///< Each in units of its measure's tolerance.
  double at_target = 0;
  double plausibility = 0;
};

/// `ratio` is that of the ranks to the smallest size.
double value_of_term(double exponent, Rise rise, double ratio) {
  const double factor = rise == Rise::none        ? 1
                        : rise == Rise::logarithm ? std::log2(ratio)
                                                  : 1 - 1 / ratio;
  return std::pow(ratio, exponent) * std::max(factor, 0.0);
}

class Ensemble {
 public:
  Ensemble(std::span<const Measure> measures, double ranks) : measures_(measures), ranks_(ranks) {
    for (const Measure& measure : measures) {
      measured_.push_back(measure.value / measure.tolerance);
    }
  }

  SampledTerm sample(double exponent, Rise rise, double plausibility) const {
    const double smallest = measures_.front().ranks;
    SampledTerm term{{}, value_of_term(exponent, rise, ranks_ / smallest), plausibility};
    for (const Measure& measure : measures_) {
      term.weighted.push_back(value_of_term(exponent, rise, measure.ranks / smallest) /
                              measure.tolerance);
    }
    return term;
  }

  SampledTerm sample(const TabulatedTerm& tabulated) const {
    SampledTerm term{tabulated.at_measures, tabulated.at_target, tabulated.plausibility};
    for (std::size_t at = 0; at < measures_.size(); ++at) {
      term.weighted.at(at) /= measures_[at].tolerance;
    }
    return term;
  }

  void fit(const SampledTerm& term) {
    add_law(term, dot(term.weighted, measured_) / dot(term.weighted, term.weighted), term, 0,
            term.plausibility);
  }

  /// By least squares. No part of a time is negative, so such a law is left out.
  void fit(const SampledTerm& a, const SampledTerm& b, double plausibility) {
    const double aa = dot(a.weighted, a.weighted);
    const double ab = dot(a.weighted, b.weighted);
    const double bb = dot(b.weighted, b.weighted);
    const double ay = dot(a.weighted, measured_);
    const double by = dot(b.weighted, measured_);
    const double determinant = aa * bb - ab * ab;
    const double of_a = (ay * bb - by * ab) / determinant;
    const double of_b = (by * aa - ay * ab) / determinant;
    // Terms that are proportional at the measures leave only rounding errors of the determinant.
    constexpr double rounding = 1e-9;
    if (determinant > rounding * aa * bb && of_a > 0 && of_b > 0) {
      add_law(a, of_a, b, of_b, plausibility);
    }
  }

  Percentiles percentiles() {
    constexpr double tail = 0.05;
    std::ranges::sort(predictions_);
    double all = 0;
    for (const auto& [value, weight] : predictions_) {
      all += weight;
    }
    const auto percentile = [&](double share) {
      double below = 0;
      for (const auto& [value, weight] : predictions_) {
        below += weight;
        if (below >= share * all) {
          return value;
        }
      }
      return predictions_.back().first;
    };
    return {percentile(tail), percentile(0.5), percentile(1 - tail)};
  }

 private:
  void add_law(const SampledTerm& a, double of_a, const SampledTerm& b, double of_b,
               double plausibility) {
    Values corrections;
    double squares = 0;
    for (std::size_t at = 0; at < measured_.size(); ++at) {
      const double fitted = of_a * a.weighted[at] + of_b * b.weighted[at];
      squares += std::pow(measured_[at] - fitted, 2);
      corrections.push_back(fitted > 0 ? measured_[at] / fitted : 1);
    }
    // Student's likelihood, with long tails, since a tolerance is itself only a guess.
    constexpr double freedom = 2;
    const double likelihood =
        std::pow(1 + squares / freedom, -(freedom + static_cast<double>(measured_.size())) / 2);
    predictions_.emplace_back((of_a * a.at_target + of_b * b.at_target) * at_target(corrections),
                              plausibility * likelihood);
  }

  /// Between two measures it is interpolated, and beyond them it is the nearest one's.
  double at_target(const Values& values) const {
    const auto above = static_cast<std::size_t>(
        std::ranges::lower_bound(measures_, ranks_, {}, &Measure::ranks) - measures_.begin());
    if (above == 0 || above == values.size()) {
      return above == 0 ? values.front() : values.back();
    }
    const double below = measures_[above - 1].ranks;
    return std::lerp(values[above - 1], values[above],
                     std::log(ranks_ / below) / std::log(measures_[above].ranks / below));
  }

  std::span<const Measure> measures_;
  double ranks_;
  Values measured_;
  std::vector<std::pair<double, double>> predictions_;  ///< Each law's value, and its weight.
};

}  // namespace

std::optional<PowerLaw> fit_power_law(std::span<const Measure> measures) {
  Values x;
  Values y;
  for (const Measure& measure : measures) {
    if (measure.value > 0) {
      x.push_back(std::log(measure.ranks));
      y.push_back(std::log(measure.value));
    }
  }
  if (x.size() < 2) {
    return std::nullopt;
  }
  for (Values* values : {&x, &y}) {
    const double mean = mean_of(*values);
    std::ranges::for_each(*values, [mean](double& value) { value -= mean; });
  }
  const double exponent = dot(x, y) / dot(x, x);
  const double squares = std::max(0.0, dot(y, y) - exponent * dot(x, y));
  return PowerLaw{exponent,
                  x.size() > 2 ? std::sqrt(squares / static_cast<double>(x.size() - 2)) : 0};
}

double rounded_exponent(double exponent) {
  constexpr double parts = 6;
  // Sizes that are close together can show any exponent, and its powers must stay finite.
  constexpr double steepest = 3;
  return std::round(std::clamp(exponent, -steepest, steepest) * parts) / parts;
}

void Terms::add(double exponent, double plausibility, Rise rise) {
  terms_[{rounded_exponent(exponent), rise}] += plausibility;
}

Percentiles extrapolate(std::span<const Measure> measures, const Terms& terms, double ranks) {
  Ensemble ensemble(measures, ranks);
  std::vector<SampledTerm> sampled;
  double all = 0;
  for (const auto& [term, plausibility] : terms.plausibilities()) {
    sampled.push_back(ensemble.sample(term.first, term.second, plausibility));
    all += plausibility;
  }
  for (const TabulatedTerm& term : terms.tabulated()) {
    sampled.push_back(ensemble.sample(term));
    all += term.plausibility;
  }
  for (auto a = sampled.begin(); a != sampled.end(); ++a) {
    ensemble.fit(*a);
    // Two terms fit more easily than one, so all pairs together count for less than the single
    // ones.
    for (auto b = sampled.begin(); b != a; ++b) {
      ensemble.fit(*a, *b, a->plausibility * b->plausibility / (2 * all));
    }
  }
  return ensemble.percentiles();
}

}  // namespace landfall::runs::scale
