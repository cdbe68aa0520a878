// How a time goes with the number of ranks, from a few measured sizes.
//
// Three sizes cannot single out one law. So every sum of one or two plausible terms is fitted, and
// each has a vote by its plausibility and its fit. How far they disagree is the uncertainty.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>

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

/// What multiplies a power of the ranks in a term. The last two are zero at the smallest size.
enum class Rise : std::uint8_t {
  none,
  logarithm,
  levelling_off,  ///< As the share of a rank's peers that are on other hosts does.
};

class Terms {
 public:
  /// The exponent is rounded to sixths, which has those of surfaces in two and three dimensions.
  void add(double exponent, double plausibility, Rise rise = Rise::none);

  /// By the exponent and the rise.
  const std::map<std::pair<double, Rise>, double>& plausibilities() const { return terms_; }

 private:
  std::map<std::pair<double, Rise>, double> terms_;
};

/// The 5th, 50th and 95th percentile of the laws' votes.
struct Votes {
  double low = 0;
  double median = 0;
  double high = 0;
};

/// `measures` rise by their ranks, and have tolerances above zero. Each law is bent to pass through
/// the measures nearest to `ranks`.
Votes extrapolate(std::span<const Measure> measures, const Terms& terms, double ranks);

}  // namespace landfall::runs::scale
