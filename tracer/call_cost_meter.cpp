#include "tracer/call_cost_meter.hpp"

#include <algorithm>
#include <string>

#include "formats/hash.hpp"
#include "formats/otf2/names.hpp"

namespace landfall::tracer {

void MeasuredCall::begin(void* real_function) {
  // The interval is random, since a fixed one could hit the same call of a loop every time.
  calls_until_next = 1 + static_cast<std::uint32_t>(formats::fibonacci_hash(now(), 9));
  function = real_function;
  called = returned = 0;
  began = now_in_order();
}

void MeasuredCall::end() {
  ended = now_in_order();
  reading = now_in_order() - ended;
}

void CallCostMeter::add(const MeasuredCall& call, Recorded recorded, Tick longest) {
  // Skip calls that had a pause, which has its own record, and calls that were not recorded.
  if (recorded.last_pause_end >= call.began || recorded.enter < call.began ||
      call.called < recorded.enter || call.returned < call.called) {
    return;
  }
  const Tick measured = call.called - call.began + (call.ended - call.returned);
  if (measured + call.reading > longest) {
    return;
  }
  Sums& sums = recorded.is_folded ? polls_ : calls_;
  // Each of the two parts holds one reading that an ordinary call does not make.
  const auto cost = static_cast<std::int64_t>(measured - 2 * call.reading);
  sums.total += cost;
  sums.greatest = std::max<std::int64_t>(sums.greatest, cost);
  sums.inside += static_cast<std::int64_t>(call.called - recorded.enter);
  ++sums.count;
}

void CallCostMeter::write_if_due(formats::journal::DefinitionsWriter& definitions,
                                 double ns_per_tick) {
  const auto write = [&](const char* name, Sums& sums) {
    const std::int64_t count = sums.count;
    if (count < 2 || 4 * count <= 5 * sums.count_written) {
      return;
    }
    sums.count_written = count;
    const auto mean_ns = [&](std::int64_t ticks, std::int64_t among) {
      return static_cast<std::int64_t>(static_cast<double>(ticks) * ns_per_tick /
                                       static_cast<double>(among));
    };
    const std::int64_t total =
        std::max<std::int64_t>(mean_ns(sums.total - sums.greatest, count - 1), 0);
    const std::int64_t inside = std::min(mean_ns(sums.inside, count), total);
    definitions.add(formats::journal::Property{
        name, std::to_string(inside) + ',' + std::to_string(total - inside)});
  };
  write(formats::otf2::rank_property::call_cost, calls_);
  write(formats::otf2::rank_property::poll_cost, polls_);
}

}  // namespace landfall::tracer
