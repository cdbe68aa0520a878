// How a time goes with the number of ranks, from a few measured sizes.
//
// Three sizes cannot single out one law. So every sum of one or two plausible terms is fitted, and
// weighted by its plausibility and its likelihood, as in Bayesian model averaging. How far the laws
// disagree is the uncertainty.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace landfall::runs::scale {

struct Measure {
  double ranks = 0;
  double value = 0;
  double tolerance = 0;  ///< By how much a right law may miss it.
};

struct PowerLaw {
  double exponent = 0;
  double scatter = 0;  ///< The standard deviation around it, as a share. Zero for two measures.
};

/// Of the measures above zero. Empty for fewer than two.
std::optional<PowerLaw> fit_power_law(std::span<const Measure> measures);

/// To sixths, which has the exponents of surfaces in two and three dimensions.
double rounded_exponent(double exponent);

/// What multiplies a power of the ranks in a term. The last two are zero at the smallest size.
enum class Rise : std::uint8_t {
  none,
  logarithm,
  levelling_off,  ///< As the share of a rank's peers that are on other hosts does.
};

/// A term that is no function of the ranks alone, such as the bytes that cross a link.
struct TabulatedTerm {
  std::vector<double> at_measures;  ///< Not all zero.
  double at_target = 0;
  double plausibility = 0;
};

class Terms {
 public:
  /// It rounds the exponent.
  void add(double exponent, double plausibility, Rise rise = Rise::none);
  void add(TabulatedTerm term) { tabulated_.push_back(std::move(term)); }

  /// By the exponent and the rise.
  const std::map<std::pair<double, Rise>, double>& plausibilities() const { return terms_; }
  const std::vector<TabulatedTerm>& tabulated() const { return tabulated_; }

 private:
  std::map<std::pair<double, Rise>, double> terms_;
  std::vector<TabulatedTerm> tabulated_;
};

/// Nine tenths of a normal distribution lie within this many standard deviations.
inline constexpr double deviations_of_range = 1.645;

/// The weighted 5th, 50th and 95th percentile of what the laws predict.
struct Percentiles {
  double low = 0;
  double median = 0;
  double high = 0;
};

/// `measures` rise by their ranks, and have tolerances above zero. Each law is scaled to pass
/// through the measures nearest to `ranks`.
Percentiles extrapolate(std::span<const Measure> measures, const Terms& terms, double ranks);

}  // namespace landfall::runs::scale
