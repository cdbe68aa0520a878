// Before GCC 12, the C++ library calls three functions of libm, which the tracer does not link: its
// hash tables round their sizes, and from_chars looks at the rounding mode. None is exported.
#include <cfenv>
#include <cstdint>
#include <version>

#if defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE < 12

extern "C" double floor(double value) noexcept {
  // From 2^52 on, every double is whole.
  const bool may_have_fraction = value > -0x1p52 && value < 0x1p52;
  const double whole =
      may_have_fraction ? static_cast<double>(static_cast<std::int64_t>(value)) : value;
  return whole > value ? whole - 1 : whole;
}

// The tracer parses numbers as OwnWork, which rounds to nearest.
extern "C" int fegetround() noexcept {
  return FE_TONEAREST;
}

extern "C" int fesetround(int /*mode*/) noexcept {
  return 0;
}

#endif
