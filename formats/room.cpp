#include "formats/room.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "formats/balance.hpp"
#include "formats/free_memory.hpp"
#include "formats/journal/system/environment.hpp"
#include "model/command_line.hpp"
#include "model/wording.hpp"
#include "shards/sums.hpp"

namespace landfall::formats {
namespace {

using namespace model;

/// Advice plans on this part of the free memory. The rest is for the error of the estimate, for
/// columns that grow while a range of time is read, and for the viewer's index.
constexpr double share_to_plan_on = 0.5;

bool lies_within(TimeRange range, TimeRange window) {
  return window.begin <= range.begin && range.end <= window.end;
}

std::size_t processes_on_this_host(const shards::Exchange& exchange) {
  const std::string host = journal::host_name();
  const shards::PerShard<std::string> hosts = exchange.all_gather(host);
  return static_cast<std::size_t>(std::count(hosts.begin(), hosts.end(), host));
}

/// Every demand that reaches into the window counts, so these are upper bounds.
RankSizes demands_by_rank(const std::vector<Demand>& demands, TimeRange window,
                          const shards::Exchange& exchange) {
  RankSizes sizes;
  for (const Demand& demand : demands) {
    sizes.resize(std::max<std::size_t>(sizes.size(), demand.rank.next().index()));
    sizes[demand.rank] += touches(demand.time, window) ? demand.bytes : 0;
  }
  return shards::sum_each(exchange, std::move(sizes));
}

/// The selected ranks, from the first that has events and for as long as they fit. That first one
/// is there even if it does not.
std::vector<IdRange<Rank>> first_ranks(const RankSizes& sizes, const Selection& selection,
                                       std::uint64_t budget) {
  std::vector<IdRange<Rank>> ranges;
  std::uint64_t held = 0;
  for (const Rank rank : sizes.ids()) {
    if (held > 0 && held + sizes[rank] > budget) {
      break;
    }
    held += sizes[rank];
    if (held > 0 && selection.includes(rank)) {
      if (ranges.empty() || ranges.back().last != rank) {
        ranges.push_back({rank, rank});
      }
      ranges.back().last = rank.next();
    }
  }
  return ranges;
}

/// Lengths that are easy to type: 1 us, 2 us, 3 us, 5 us, 7 us, 10 us and so on, up to days.
std::vector<Duration> round_lengths() {
  std::vector<Duration> lengths;
  for (Duration decade = std::chrono::microseconds(1); decade < std::chrono::days(2);
       decade *= 10) {
    for (const int factor : {1, 2, 3, 5, 7}) {
      lengths.push_back(factor * decade);
    }
  }
  return lengths;
}

/// `selection` with the latest end at which it fits; empty if there is no such end.
std::optional<Selection> ended_early(const Selection& selection, const std::vector<Demand>& demands,
                                     std::uint64_t budget, const shards::Exchange& exchange) {
  const std::vector<Duration> lengths = round_lengths();
  const Time begin = selection.time.begin;
  std::vector<std::uint64_t> added_by(lengths.size() + 1);
  for (const Demand& demand : demands) {
    if (selection.includes(demand.rank) && touches(demand.time, selection.time)) {
      const auto first =
          std::lower_bound(lengths.begin(), lengths.end(), demand.time.begin - begin);
      added_by[static_cast<std::size_t>(first - lengths.begin())] += demand.bytes;
    }
  }
  added_by = shards::sum_each(exchange, std::move(added_by));

  std::optional<Selection> latest;
  std::uint64_t held = 0;
  for (std::size_t index = 0; index < lengths.size() && (held += added_by[index]) <= budget;
       ++index) {
    if (held > 0 && lengths[index] < selection.time.length()) {
      latest = Selection{{begin, begin + lengths[index]}, selection.ranks};
    }
  }
  return latest;
}

std::size_t processes_for(const RankSizes& sizes, std::uint64_t each) {
  std::size_t processes = 1;
  std::uint64_t held = 0;
  for (const std::uint64_t size : sizes) {
    const bool is_full = held > 0 && held + size > each;
    processes += is_full ? 1 : 0;
    held = (is_full ? 0 : held) + size;
  }
  return processes;
}

Shortage describe_shortage(const std::vector<Demand>& demands, const Selection& selection,
                           std::uint64_t available, const shards::Exchange& exchange) {
  const RankSizes sizes = demands_by_rank(demands, selection.time, exchange);
  Shortage shortage{.needed = std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{0}),
                    .available = exchange.least(available),
                    .largest_rank = *std::max_element(sizes.begin(), sizes.end()),
                    .processes = exchange.size()};
  const auto budget =
      static_cast<std::uint64_t>(share_to_plan_on * static_cast<double>(shortage.available));
  if (shortage.largest_rank <= shortage.available) {
    shortage.enough_processes = std::max(processes_for(sizes, budget), exchange.size() + 1);
  }

  const Selection fewer_ranks{selection.time, first_ranks(sizes, selection, budget)};
  if (sizes[fewer_ranks.ranks.front().first] <= budget) {
    shortage.fitting.push_back(fewer_ranks);
  }
  std::optional<Selection> shorter = ended_early(selection, demands, budget, exchange);
  if (!shorter && shortage.fitting.empty()) {
    shorter = ended_early(fewer_ranks, demands, budget, exchange);
  }
  if (shorter) {
    shortage.fitting.push_back(*shorter);
  }
  return shortage;
}

std::string advice(const std::string& trace, const Shortage& shortage,
                   const std::string& subcommand, std::vector<std::string> traces) {
  std::string text =
      fmt::format("{} needs about {} of memory, and ", trace, format_bytes(shortage.needed));
  text += shortage.processes == 1
              ? fmt::format("{} is free.", format_bytes(shortage.available))
              : fmt::format("the {} processes have as little as {} each.", shortage.processes,
                            format_bytes(shortage.available));
  if (shortage.enough_processes == 0) {
    text += fmt::format(" Even with --parallel, one process must hold its largest rank, of {}.",
                        format_bytes(shortage.largest_rank));
  } else {
    text += fmt::format(
        " Spread it over hosts with that much for each process: `mpirun -n {} "
        "landfall {} --parallel",
        shortage.enough_processes, subcommand);
    traces.resize(std::max<std::size_t>(traces.size(), 1), trace);
    for (const std::string& path : traces) {
      text += " " + trace_word(path);
    }
    text += "`.";
    if (subcommand != "index") {
      text += fmt::format(" After `mpirun -n {} landfall index --parallel {}`, it opens here too.",
                          shortage.enough_processes, trace_word(trace));
    }
  }
  for (const Selection& part : shortage.fitting) {
    text += (&part == &shortage.fitting.front() ? " This part fits here: `" : " So does `") +
            selection_options(part) + "`.";
  }
  return text;
}

}  // namespace

TooLarge::TooLarge(const std::string& trace, const Shortage& shortage,
                   const std::string& subcommand, const std::vector<std::string>& traces)
    : std::runtime_error(advice(trace, shortage, subcommand, traces)),
      trace(trace),
      shortage(shortage) {}

void require_room(const std::string& trace, const Selection& selection, std::uint64_t at_most,
                  const std::function<std::vector<Demand>()>& demands,
                  const shards::Exchange& exchange) {
  const std::uint64_t available = free_memory(processes_on_this_host(exchange));
  if (!exchange.any(at_most > available)) {
    return;
  }
  const std::vector<Demand> own = demands();
  // Count only what lies wholly inside the window. The events of the rest may all be outside it.
  std::uint64_t certain = 0;
  for (const Demand& demand : own) {
    certain += lies_within(demand.time, selection.time) ? demand.bytes : 0;
  }
  if (exchange.any(certain > available)) {
    throw TooLarge(trace, describe_shortage(own, selection, available, exchange));
  }
}

}  // namespace landfall::formats
