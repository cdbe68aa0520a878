// A seeded user, who asks for all that a window or a command can.
#pragma once

#include <random>

#include "query/requests.hpp"

namespace landfall::fuzz {

class Wanderer {
 public:
  Wanderer(query::Outline outline, std::uint32_t seed);

  /// Every kind of request comes once in `round` of them.
  query::Request next();
  /// Later requests are about the items, functions and views that replies have shown.
  void learn_from(const query::Reply& reply);

  static constexpr std::size_t round = 40;

 private:
  std::size_t below(std::size_t end) { return end == 0 ? 0 : random_() % end; }
  bool one_in(std::size_t cases) { return below(cases) == 0; }
  template <class Enumeration>
  Enumeration up_to(Enumeration last) {
    return static_cast<Enumeration>(below(static_cast<std::size_t>(last) + 1));
  }

  model::Time time();
  model::TimeRange range();
  model::TimeRange scope();
  model::Selection selection();
  scene::ProcessId process();
  scene::Item item();
  std::string function();
  std::optional<scene::Evidence> evidence();
  scene::View view();
  query::Canvas canvas();
  scene::Point point();
  query::Command command();
  query::ChartChoice chart();
  analysis::WhatIf what_if();
  query::Render render();

  query::Outline outline_;
  std::mt19937 random_;
  std::size_t asked_ = 0;
  scene::View view_;
  std::vector<scene::Item> items_;
  std::vector<std::string> functions_{"MPI_Allreduce", "MPI_Recv"};
  std::optional<analysis::WaitChain> chain_;
  model::SiteId site_;
};

}  // namespace landfall::fuzz
