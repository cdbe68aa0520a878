#include "scene/index/access_lanes.hpp"

#include <fmt/format.h>

#include <map>

#include "model/wording.hpp"

namespace landfall::scene {

using namespace model;

namespace {

using Family = AccessLane::Family;

/// An epoch with hundreds of targets would otherwise fill the window.
constexpr std::size_t most_lanes_of_a_family = 6;

Family family_of(AccessKind kind) {
  if (is_epoch(kind)) {
    return Family::epochs;
  }
  return is_file_transfer(kind) ? Family::files : Family::transfers;
}

/// In the order of their beginnings.
std::vector<AccessBar> bars_of(const Process& process, Family family) {
  std::vector<AccessBar> bars;
  std::map<std::tuple<CallId, AccessKind, CommunicatorId, Rank>, std::size_t> open;
  for (const AccessId id : process.accesses.ids()) {
    const Access& access = process.accesses[id];
    if (family_of(access.kind) != family || is_with_neighbour(access.kind)) {
      continue;
    }
    const TimeRange life = process.life_of(access);
    while (!open.empty() && bars[open.begin()->second].range.end < life.begin) {
      open.erase(open.begin());
    }
    const auto [entry, is_new] =
        open.try_emplace({access.ended_in, access.kind, access.context, access.peer}, bars.size());
    if (is_new) {
      bars.push_back({.range = life, .first = id, .bytes = access.bytes()});
    } else {
      ++bars[entry->second].count;
      bars[entry->second].bytes += access.bytes();
    }
    bars[entry->second].has_asked_sizes |= access.as_asked;
  }
  return bars;
}

void pack(const std::vector<AccessBar>& bars, Family family, std::vector<AccessLane>& lanes) {
  const auto first = static_cast<std::ptrdiff_t>(lanes.size());
  for (const AccessBar& bar : bars) {
    const auto free = std::find_if(lanes.begin() + first, lanes.end(), [&](const AccessLane& lane) {
      return lane.bars.back().range.end <= bar.range.begin;
    });
    if (free != lanes.end()) {
      free->bars.push_back(bar);
    } else if (lanes.size() - static_cast<std::size_t>(first) < most_lanes_of_a_family) {
      lanes.push_back({family, {bar}});
    } else {
      AccessBar& last = lanes.back().bars.back();
      last = {{last.range.begin, std::max(last.range.end, bar.range.end)},
              last.first,
              last.count + bar.count,
              last.bytes + bar.bytes,
              true,
              last.has_asked_sizes || bar.has_asked_sizes};
    }
  }
}

}  // namespace

std::vector<AccessLane> access_lanes_of(const Process& process) {
  std::vector<AccessLane> lanes;
  for (const Family family : {Family::epochs, Family::transfers, Family::files}) {
    pack(bars_of(process, family), family, lanes);
  }
  for (AccessLane& lane : lanes) {
    lane.tree = BlockTree(lane);
  }
  return lanes;
}

std::string name_of(const Definitions& definitions, const Process& process, const AccessBar& bar) {
  const Access& access = process.accesses[bar.first];
  const std::string peer = access.peer.valid() ? format_rank(access.peer) : "all ranks";
  if (is_epoch(access.kind)) {
    // In the order of AccessKind, from exposure_epoch.
    constexpr std::array phrases{"exposed to ", "access to ", "shared lock on ",
                                 "exclusive lock on "};
    const auto index = static_cast<std::size_t>(access.kind) -
                       static_cast<std::size_t>(AccessKind::exposure_epoch);
    return bar.is_mixed ? format_count(bar.count, "epoch") : phrases.at(index) + peer;
  }
  std::string amount = fmt::format(
      "{}, {}{}", format_count(bar.count, bar.is_mixed ? "transfer" : name_of(access.kind)),
      format_bytes(bar.bytes), bar.has_asked_sizes ? " asked for" : "");
  if (bar.is_mixed) {
    return amount;
  }
  const bool inwards = access.kind == AccessKind::get || access.kind == AccessKind::read;
  return fmt::format(
      "{} {} {}", amount, inwards ? "←" : "→",
      is_file_transfer(access.kind) ? definitions.communicators[access.context].name : peer);
}

}  // namespace landfall::scene
