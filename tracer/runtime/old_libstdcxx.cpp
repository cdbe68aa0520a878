// Before GCC 12, the C++ library calls four functions of libm, which the tracer does not link: its
// hash tables round their sizes, and from_chars looks at the rounding mode. None is exported.
#include <cfenv>
#include <cstdint>
#include <version>

#if defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE < 12

namespace {

/// Towards zero. From 2^52 on, every double is whole.
double without_fraction(double value) {
  return value > -0x1p52 && value < 0x1p52 ? static_cast<double>(static_cast<std::int64_t>(value))
                                           : value;
}

}  // namespace

extern "C" double floor(double value) noexcept {
  const double whole = without_fraction(value);
  return whole > value ? whole - 1 : whole;
}

extern "C" double ceil(double value) noexcept {
  const double whole = without_fraction(value);
  return whole < value ? whole + 1 : whole;
}

// The tracer parses numbers as OwnWork, which rounds to nearest.
extern "C" int fegetround() noexcept {
  return FE_TONEAREST;
}

extern "C" int fesetround(int /*mode*/) noexcept {
  return 0;
}

#endif
