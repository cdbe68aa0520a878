// The half of WorkBaseline that turns each kind of excess into the savings of a replay.
#include <algorithm>
#include <numeric>

#include "analysis/code/stretches.hpp"
#include "analysis/ledger/work.hpp"
#include "analysis/parallel.hpp"
#include "analysis/rates.hpp"
#include "analysis/thresholds.hpp"

namespace landfall::analysis::ledger {

using namespace model;

replay::Saving WorkBaseline::saving_in(Rank rank, const Stretch& stretch, Duration saved) const {
  const TimeRange range = stretch_before(trace_.ranks[rank].calls, stretch.next);
  return {range, stretch.next, static_cast<float>(share(saved, range.length()))};
}

std::vector<replay::Saving> WorkBaseline::savings_of(Rank rank, const SharesSaved& shares) const {
  std::vector<replay::Saving> savings;
  for (const auto& [ends, stretches] : main_stretches(trace_, analysis_.efficiency, cpu_, rank)) {
    const std::vector<double>& by_epoch = shares.at(ends);
    const Series series(stretches, steps_);
    for (std::size_t position = 0; position < stretches.size(); ++position) {
      const Stretch& stretch = stretches[position];
      const Duration saved = scaled(stretch.time, by_epoch[epoch_of(series, position)]);
      if (saved > Duration::zero()) {
        savings.push_back(saving_in(rank, stretch, saved));
      }
    }
  }
  return savings;
}

/// Divides the rank's total excess among its stretches, in proportion to how much longer than usual
/// each is.
WorkBaseline::SharesSaved WorkBaseline::shares_in_excess(Rank rank) const {
  SharesSaved shares;
  Duration longer{};
  for (const auto& [ends, row] : rows_[rank]) {
    for (std::size_t epoch = 0; epoch < epochs_; ++epoch) {
      const Duration mean = row[epoch].mean();
      const double part = std::max(0.0, share(mean - usual_cell(rank, ends, epoch).mean(), mean));
      shares[ends].push_back(part);
      longer += scaled(row[epoch].time, part);
    }
  }
  const double scale = std::min(1.0, share(totals_[rank].excess(), longer));
  for (auto& like : shares) {
    std::ranges::for_each(like.second, [scale](double& part) { part *= scale; });
  }
  return shares;
}

replay::Fix WorkBaseline::without_slow_ranks() const {
  replay::Savings savings(trace_.ranks.size());
  for_each_rank(trace_, progress_, comparing_work, [&](Rank rank) {
    if (slow_ && std::ranges::binary_search(slow_->ranks, rank)) {
      savings[rank] = savings_of(rank, shares_in_excess(rank));
    }
  });
  return replay::Fix::of(std::move(savings));
}

replay::Fix WorkBaseline::without_pauses() const {
  return replay::Fix::of(without_pauses_);
}

bool WorkBaseline::have_like_means(const Row& one, const Row& other) {
  const auto [less, more] = std::minmax(
      {std::reduce(one.begin(), one.end()).mean(), std::reduce(other.begin(), other.end()).mean()});
  return more < clearly_slower * less;
}

replay::Fix WorkBaseline::without_growth() const {
  replay::Savings savings(trace_.ranks.size());
  for_each_rank(trace_, progress_, comparing_work, [&](Rank rank) {
    SharesSaved shares;
    for (const auto& [ends, own] : rows_[rank]) {
      const Rows& usual = usual_[role_of(rank)];
      // The mean of all ranks has less noise, but one at the edge of a grid may run other code
      // there.
      const auto like = usual.find(ends);
      const Row& row =
          like != usual.end() && have_like_means(like->second, own) ? like->second : own;
      const std::optional<Duration> before = before_growth(row);
      for (const Cell& cell : row) {
        shares[ends].push_back(before ? share(cell.mean() - *before, cell.mean()) : 0);
      }
    }
    savings[rank] = savings_of(rank, shares);
  });
  return replay::Fix::of(std::move(savings));
}

}  // namespace landfall::analysis::ledger
