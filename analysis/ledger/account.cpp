#include "analysis/ledger/account.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/rates.hpp"
#include "analysis/thresholds.hpp"

namespace landfall::analysis::ledger {

using namespace model;

Duration Account::held() const {
  return std::reduce(times.begin(), times.end());
}

double Account::share_of(Heading heading) const {
  return share((*this)[heading], held());
}

Account& Account::operator+=(const Account& other) {
  for (const Heading heading : headings) {
    (*this)[heading] += other[heading];
  }
  asleep += other.asleep;
  naps += other.naps;
  for_device += other.for_device;
  files_outside_mpi += other.files_outside_mpi;
  further_cores += other.further_cores;
  return *this;
}

Account sum_of_accounts(const Column<Rank, Account>& accounts) {
  Account sum;
  for (const Account& account : accounts) {
    sum += account;
  }
  return sum;
}

Loss largest_loss(const Account& account, const Efficiency& efficiency) {
  constexpr std::array losses{Heading::waiting, Heading::moving_data, Heading::files, Heading::idle,
                              Heading::without_cpu};
  const Heading largest =
      *std::ranges::max_element(losses, {}, [&](Heading heading) { return account[heading]; });
  const double own = account.share_of(largest);
  const double standing = account.share_of(Heading::waiting) + account.share_of(Heading::idle);
  double saved = own + standing;
  if (largest == Heading::waiting || largest == Heading::idle) {
    // Waiting and idling are bounded together, since each can cause the other.
    saved = standing;
  } else if (largest == Heading::moving_data ||
             (largest == Heading::files &&
              is_most(account[largest] - account.files_outside_mpi, account[largest]))) {
    // The replay on an ideal network and disk shows how much of the waiting would go too.
    saved = std::max(own, 1 - efficiency.transfer);
  }
  return {largest, own, scaled(efficiency.working.length(), saved)};
}

}  // namespace landfall::analysis::ledger
