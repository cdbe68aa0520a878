// Formats nanoseconds as seconds or microseconds, exactly and alike in every locale.
#pragma once

#include <fmt/compile.h>

#include <cstdlib>

#include "model/time.hpp"

namespace landfall::report {

/// `never` gives no text at all.
template <std::int64_t NanosecondsInUnit, int Decimals>
struct Decimal {
  model::Duration value;
};

using InSeconds = Decimal<1'000'000'000, 9>;
using InMicroseconds = Decimal<1'000, 3>;

}  // namespace landfall::report

template <std::int64_t NanosecondsInUnit, int Decimals>
struct fmt::formatter<landfall::report::Decimal<NanosecondsInUnit, Decimals>> {
  constexpr auto parse(format_parse_context& context) { return context.begin(); }

  template <class Context>
  auto format(landfall::report::Decimal<NanosecondsInUnit, Decimals> time, Context& context) const {
    if (time.value == landfall::model::Time::max()) {
      return context.out();
    }
    const std::int64_t size = std::abs(time.value.count());
    return fmt::format_to(context.out(), FMT_COMPILE("{}{}.{:0{}}"),
                          time.value.count() < 0 ? "-" : "", size / NanosecondsInUnit,
                          size % NanosecondsInUnit, Decimals);
  }
};
