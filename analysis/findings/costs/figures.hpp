// What the detectors of costly calls measure: see findings/figures.hpp.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/findings/yardstick.hpp"
#include "model/ids.hpp"

namespace landfall::analysis::findings {

/// What a call moves.
enum class TransferKind : std::uint8_t { none, messages, collective, one_sided, file };

struct SmallOperations {
  TransferKind transfer_kind = TransferKind::none;  ///< Nothing for set-up that a loop repeats.
  std::uint64_t operations = 0;
  std::uint64_t could_be = 0;  ///< How many operations would be left if they were joined.
  std::uint64_t bytes = 0;

  SmallOperations& operator+=(const SmallOperations& more) {
    *this = {more.transfer_kind, operations + more.operations, could_be + more.could_be,
             bytes + more.bytes};
    return *this;
  }
};

/// Why MPI's queues are long. Each cause also brings about those listed before it.
enum class BacklogCause : std::uint8_t {
  no_flow_control,  ///< There are just too many messages under way.
  long_list,        ///< It picks one of many requests.
  order,            ///< Messages are received in another order than they are sent.
  never_received,   ///< Some stay in the queue for good.
};

struct MessageBacklog {
  BacklogCause cause = BacklogCause::no_flow_control;
  // The worst call, for each of its messages.
  std::uint64_t depth = 0;  ///< How many others it had to pass, or were under way.
  model::Duration at_depth{};
  model::Duration usual{};
  /// If not, the run has no such call with short queues, and `usual` is assumed.
  bool usual_was_seen = false;
  /// The most messages that were under way on the worst-hit rank, in each of a few parts of the
  /// run.
  model::Rank rank;
  std::vector<std::pair<model::Time, std::uint64_t>> over_time;
};

/// What a slow call is held against.
enum class Contrast : std::uint8_t {
  outliers,   ///< The same call at other times.
  cliff,      ///< A neighbouring size.
  scattered,  ///< A contiguous datatype.
  drift,      ///< The first quarter of the run.
  pair,       ///< Other pairs of ranks.
};

/// For slow_transfer, and for a slow_collective that is slow by the run's own standard.
struct SlowerThanSimilar {
  struct Outlier {
    model::Duration length{};
    model::Time time{};
    model::Rank rank;

    friend auto operator<=>(const Outlier&, const Outlier&) = default;
  };

  Contrast contrast = Contrast::outliers;
  std::uint64_t calls = 0;
  // The worst call, and its class.
  TransferKind transfer_kind = TransferKind::none;
  model::Rank rank;
  model::Rank peer;         ///< Invalid unless it is about messages or a window.
  std::uint64_t bytes = 0;  ///< Of each of its transfers.
  std::uint64_t among = 0;  ///< The calls like it, as far as they were counted.
  model::Duration slow{};   ///< The worst outlier; otherwise a median.
  model::Duration usual{};
  /// For a cliff, the other size. For a datatype, zero if only the yardstick is there to compare.
  std::uint64_t usual_bytes = 0;
  std::vector<Outlier> outliers;  ///< The longest few, in the order of time.
};

/// Summed over the ranks. A message counts on both sides.
struct Volume {
  std::uint64_t transfers = 0;
  std::uint64_t bytes = 0;
  model::Duration time{};

  Volume& operator+=(const Volume& more) {
    return *this = {transfers + more.transfers, bytes + more.bytes, time + more.time};
  }
};

struct CommunicationBound {
  Volume all;
  Volume costliest;  ///< At the finding's first site.
  std::uint64_t steps = 0;
  double share_of_run = 0;  ///< On the mean rank, without waiting.
  bool is_latency = false;  ///< Those transfers are small, so their time goes with their number.
};

/// A call path whose own work holds much of the run, and that no other finding explains.
struct CostlyCall {
  enum class Verdict : std::uint8_t {
    unexplained,
    full_speed,  ///< As fast as the run ever moves such data, and within reach of the yardstick.
    many_small,  ///< Each is quick and small, but they cannot be joined.
  };

  Verdict verdict = Verdict::unexplained;
  TransferKind transfer_kind = TransferKind::none;
  std::uint64_t calls = 0;
  std::uint64_t bytes = 0;
  double share_of_run = 0;  ///< On the worst-hit rank, or of the critical path if that is more.
  Yardstick link;           ///< Without a size.
  model::Duration by_yardstick{};  ///< What the yardstick allows for all those calls.
  /// What they would take at the run's best pace for this function and size.
  model::Duration at_best{};
  bool scattered = false;
  bool cpus_were_seen = false;
  bool has_backlog = false;  ///< Many messages were under way on the worst-hit rank at some time.
};

}  // namespace landfall::analysis::findings
