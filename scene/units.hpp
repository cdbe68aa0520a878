// The loaded ranks, one by one or by host: the rows of the heat map and the matrix.
#pragma once

#include <string>
#include <string_view>

#include "scene/chart_choice.hpp"
#include "scene/index/trace_index.hpp"

namespace landfall::scene {

class Units {
 public:
  enum class Order : std::uint8_t { by_number, as_in_timeline };

  Units(const TraceIndex& index, Unit unit, Order order);

  Unit unit() const { return unit_; }
  std::size_t size() const { return members_.size(); }
  /// Sorted, and never empty.
  const std::vector<model::Rank>& members(std::size_t position) const { return members_[position]; }
  /// `size()` for a rank that is not loaded.
  std::uint32_t position_of(model::Rank rank) const { return positions_[rank]; }
  /// "rank 3", "n005"
  const std::string& name(std::size_t position) const { return names_[position]; }
  /// "rank" or "host"
  std::string noun() const { return unit_ == Unit::rank ? "rank" : "host"; }

 private:
  Unit unit_;
  std::vector<std::vector<model::Rank>> members_;
  std::vector<std::string> names_;
  model::Column<model::Rank, std::uint32_t> positions_;
};

/// "n005" for "n005.example.org". An IPv4 address stays whole.
std::string_view without_domain(std::string_view host);

/// The rank's host without its domain. Empty when unknown.
std::string short_host_of(const TraceIndex& index, model::Rank rank);
/// Whether the loaded ranks are known to lie on more than one host.
bool has_several_hosts(const TraceIndex& index);

}  // namespace landfall::scene
