#include "scene/units.hpp"

#include "model/wording.hpp"

namespace landfall::scene {

using namespace model;

Units::Units(const TraceIndex& index, Unit unit, Order order)
    : unit_(unit), positions_(index.trace().ranks.size()) {
  std::vector<Rank> ranks;
  for (const ProcessId id : index.order()) {
    if (index.rank_of(id).valid()) {
      ranks.push_back(index.rank_of(id));
    }
  }
  if (unit == Unit::rank && order == Order::by_number) {
    std::ranges::sort(ranks);
  }
  HostId host_above;
  for (const Rank rank : ranks) {
    const HostId host = unit == Unit::host ? index.trace().ranks[rank].placement.host : HostId();
    if (std::exchange(host_above, host) != host || !host.valid()) {
      members_.emplace_back();
      names_.push_back(host.valid() ? short_host_of(index, rank) : format_rank(rank));
    }
    members_.back().push_back(rank);
  }
  std::ranges::fill(positions_, static_cast<std::uint32_t>(size()));
  for (std::uint32_t position = 0; position < size(); ++position) {
    std::ranges::sort(members_[position]);
    for (const Rank rank : members_[position]) {
      positions_[rank] = position;
    }
  }
}

std::string_view without_domain(std::string_view host) {
  const bool is_address = host.find_first_not_of("0123456789.") == std::string_view::npos;
  return is_address ? host : host.substr(0, host.find('.'));
}

std::string short_host_of(const TraceIndex& index, Rank rank) {
  return std::string(without_domain(index.host_of(process_of(rank))));
}

bool has_several_hosts(const TraceIndex& index) {
  return std::ranges::count_if(index.groups(Folding::host),
                               [](const Group& group) { return !group.name.empty(); }) > 1;
}

}  // namespace landfall::scene
