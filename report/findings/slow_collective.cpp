// The words for slow_collective.
#include "report/findings/kinds.hpp"

namespace landfall::report {

using namespace model;
using namespace analysis;
using namespace analysis::findings;

namespace {

/// The evidence lists only the slowest hosts.
constexpr std::size_t most_hosts_listed = 256;

/// "12 rounds of 25 us, 1 us for each rank, and 48 kB at 100 MB/s"
std::string describe_yardstick(const Yardstick& yardstick) {
  return fmt::format("{} of {}, {} for each rank, and {} at {}/s",
                     format_count(yardstick.rounds(), "round"),
                     format_duration(yardstick.latency()), format_duration(Yardstick::per_rank),
                     format_bytes(yardstick.bytes),
                     format_bytes(static_cast<std::uint64_t>(yardstick.bytes_per_second())));
}

}  // namespace

FindingText phrase(const Trace& trace, const Finding& /*finding*/, const SlowCollective& slow) {
  const Yardstick& yardstick = slow.yardstick;
  FindingText text{
      .title = function_of(trace, slow.site) + " is slow after all ranks have arrived",
      .advice = advice_on_algorithm(trace, function_of(trace, slow.site), slow.hosts.size() > 1,
                                    trace.definitions.communicators[slow.communicator].is_inter())};
  const Duration expected = slow.by_own_messages.value_or(yardstick.time());
  const std::string basis =
      slow.by_own_messages
          ? fmt::format("a tree would need with this run's own messages: {} of {}",
                        format_count(yardstick.rounds(), "round"),
                        format_duration(expected / static_cast<std::int64_t>(yardstick.rounds())))
          : "it should need at most on modest hardware, which is assumed: " +
                describe_yardstick(yardstick);
  text.summary = fmt::format(
      "{} on {} took {} after its last rank had arrived (the median of {}), {} times the {} that "
      "{}. Waiting for that rank took another {} a call.",
      call_in_function(trace, slow.site), format_count(yardstick.ranks, "rank"),
      format_duration(slow.median_after_last_arrival), format_count(slow.operations, "call"),
      format_count(
          static_cast<std::uint64_t>(std::round(share(slow.median_after_last_arrival, expected)))),
      format_duration(expected), basis, format_duration(slow.mean_late_peer));
  if (slow.hosts.size() > 1) {
    const auto on = [&](const HostTimes& host) {
      return fmt::format("{} on {}", format_duration(host.after_last_arrival),
                         trace.definitions.hosts[host.host].name);
    };
    text.summary += fmt::format(
        " Across {}, a rank's time after the last arrival ranges from {} to {}.",
        format_count(slow.hosts.size(), "host"), on(slow.hosts.back()), on(slow.hosts.front()));
  }
  text.evidence = {{"calls", slow.operations},
                   {"communicator_size", yardstick.ranks},
                   {"bytes", yardstick.bytes},
                   {"after_last_arrival_s", slow.median_after_last_arrival},
                   {"late_peer_s", slow.mean_late_peer},
                   {"yardstick_s", expected},
                   {"yardstick", slow.by_own_messages ? basis : describe_yardstick(yardstick)}};
  text.on_gain = "if it took only that long";
  text.tables = {{.name = "hosts"}};
  for (const HostTimes& host :
       std::span(slow.hosts).first(std::min(slow.hosts.size(), most_hosts_listed))) {
    text.tables.front().rows.push_back({{"host", trace.definitions.hosts[host.host].name},
                                        {"after_last_arrival_s", host.after_last_arrival},
                                        {"late_peer_s", host.late_peer}});
  }
  return text;
}

}  // namespace landfall::report
