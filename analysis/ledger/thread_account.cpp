#include "analysis/ledger/thread_account.hpp"

#include <array>
#include <span>

#include "analysis/assumptions.hpp"
#include "analysis/code/call_site.hpp"
#include "analysis/code/profile.hpp"
#include "analysis/code/stretches.hpp"
#include "analysis/files/file_totals.hpp"
#include "analysis/ranges.hpp"
#include "analysis/rates.hpp"
#include "analysis/statistics/tracer_time.hpp"
#include "analysis/thresholds.hpp"

namespace landfall::analysis::ledger {
namespace {

using namespace model;

/// Moves up to `time` to the heading `to`, from the headings `from` in proportion to their times.
void rebook(Account& account, Duration time, std::span<const Heading> from, Heading to) {
  Duration rest{};
  for (const Heading heading : from) {
    rest += account[heading];
  }
  time = std::min(time, rest);
  for (const Heading heading : from) {
    const double part = share(account[heading], rest);
    rest -= account[heading];
    const Duration moved = take_from(account[heading], scaled(time, part));
    account[to] += moved;
    time -= moved;
  }
}

Heading heading_of(const StackHeadings& code, const Sample& sample) {
  const CodeKind kind = code.definitions.kind_of(sample.frame);
  const bool is_for_files = kind == CodeKind::files ||
                            (kind != CodeKind::mpi && code.file_works.of(sample.frame).valid());
  switch (sample.activity) {
    case Sample::Activity::without_cpu:
      return Heading::without_cpu;
    case Sample::Activity::tracer:
      return Heading::tracer;
    case Sample::Activity::idle:
      return Heading::idle;
    case Sample::Activity::device:
      return Heading::waiting;
    default:
      return is_for_files            ? Heading::files
             : sample.is_asleep      ? Heading::idle
             : kind == CodeKind::mpi ? Heading::moving_data
                                     : Heading::computing;
  }
}

/// The time of some samples, by heading. A heading with under three samples gets nothing: in a very
/// short run, each sample is a large share and may be chance.
struct SampledAccount {
  Account awake;
  Account asleep;

  SampledAccount(const StackHeadings& code, std::span<const Sample> samples) {
    std::array<std::uint32_t, headings.size()> counts{};
    for (const Sample& sample : samples) {
      const Heading heading = heading_of(code, sample);
      (sample.is_asleep ? asleep : awake)[heading] += sample.weight;
      ++counts.at(static_cast<std::size_t>(heading));
    }
    for (const Heading heading : headings) {
      if (counts.at(static_cast<std::size_t>(heading)) < least_for_a_pattern) {
        awake[Heading::computing] +=
            heading != Heading::computing ? std::exchange(awake[heading], {}) : Duration();
        asleep[heading] = {};
      }
    }
  }
};

/// Gives a thread's time outside MPI the headings that its samples show.
void book_stacks(const SampledAccount& sampled, ThreadTimes& times) {
  Account& account = times.account;
  for (const Heading heading :
       {Heading::files, Heading::moving_data, Heading::waiting, Heading::idle}) {
    Duration time = take_from(account[Heading::computing], sampled.awake[heading]);
    time += heading != Heading::idle ? times.take_sleep(sampled.asleep[heading]) : Duration();
    account[heading] += time;
    account.for_device += heading == Heading::waiting ? time : Duration();
  }
}

/// File calls are measured, so they count even where too few samples show them. `sampled` is the
/// time that the samples have already booked to files.
void book_file_calls(std::span<const FileCall> calls, Duration sampled, ThreadTimes& times) {
  Duration rest = -sampled;
  Duration may_have_slept{};
  for (const FileCall& call : calls) {
    rest += call.range.length();
    may_have_slept +=
        call.range.length() / call.count > shortest_absence ? call.range.length() : Duration();
  }
  Duration time = times.take_sleep(std::min(rest, may_have_slept));
  time += take_from(times.account[Heading::computing], rest - time);
  times.account[Heading::files] += time + times.take_sleep(rest - time);
}

/// Books the ranges of one thread, which must come in the order of time.
class Bookkeeper {
 public:
  Bookkeeper(const Trace& trace, const TimeSplit& split, Rank rank, const Thread& thread)
      : regions_(trace.definitions.regions),
        process_(trace.ranks[rank]),
        thread_(thread),
        cursor_(trace, split, rank, thread.calls.first) {}

  ThreadTimes book(TimeRange span) {
    ThreadTimes times;
    const Rows<SchedulerReading>& readings = thread_.scheduler;
    TimeRange rest = span;
    for (std::size_t next = 1; next < readings.size(); ++next) {
      const TimeRange part = clipped({readings[next - 1].time, readings[next].time}, rest);
      if (part.length() > Duration::zero()) {
        add_sampled({rest.begin, part.begin}, times);
        add_scheduled(part, readings[next - 1], readings[next], times);
        rest.begin = part.end;
      }
    }
    add_sampled(rest, times);

    constexpr std::array in_calls{Heading::moving_data, Heading::waiting, Heading::files,
                                  Heading::unknown};
    const TracerTime tracer = tracer_time(process_, thread_, span);
    rebook(times.account, tracer.inside, in_calls, Heading::tracer);
    rebook(times.account, tracer.outside(), std::array{Heading::computing}, Heading::tracer);
    return times;
  }

 private:
  /// Takes the time in the run queue and asleep out of `range`, which lies between two readings.
  void add_scheduled(TimeRange range, const SchedulerReading& before, const SchedulerReading& after,
                     ThreadTimes& times) {
    Account account = without_scheduler(range);
    const double fraction = share(range.length(), after.time - before.time);
    const auto within = [&](Duration SchedulerReading::*counter) {
      return scaled(std::max(after.*counter - before.*counter, Duration::zero()), fraction);
    };
    const Duration on_cpu = within(&SchedulerReading::cpu_time);
    const Duration queued = within(&SchedulerReading::run_queue_wait);
    times.on_cpu += on_cpu;
    times.process_on_cpu += within(&SchedulerReading::process_cpu_time);

    // MPI spins while it waits, so the only calls that are taken to sleep are those on files.
    const Duration may_sleep = account[Heading::files] + account[Heading::tracer] + unrecorded_;
    move_sleep(range.length() - on_cpu - queued - may_sleep, account, times);

    constexpr std::array awake{Heading::computing, Heading::files, Heading::moving_data,
                               Heading::waiting, Heading::unknown};
    rebook(account, queued, awake, Heading::without_cpu);
    times.account += account;
  }

  /// The same by the samples, before the thread's first reading and after its last.
  void add_sampled(TimeRange range, ThreadTimes& times) {
    if (range.length() <= Duration::zero()) {
      return;
    }
    Account account = without_scheduler(range);
    Duration asleep{};
    Duration without_cpu{};
    for (const Sample& sample : samples_in(thread_, range)) {
      asleep += sample.is_asleep ? sample.weight : Sample::Weight();
      without_cpu +=
          sample.activity == Sample::Activity::without_cpu ? sample.weight : Sample::Weight();
    }
    move_sleep(asleep, account, times);
    rebook(account, without_cpu, std::array{Heading::computing}, Heading::without_cpu);
    times.account += account;
  }

  void move_sleep(Duration time, Account& from, ThreadTimes& to) const {
    Duration sleep = take_from(from[Heading::computing], time);
    to.naps += take_from(sleep, between_polls_);
    to.other_sleep += sleep;
  }

  /// With all the time outside MPI as computing. Also sets `between_polls_` and `unrecorded_`.
  Account without_scheduler(TimeRange range) {
    Account account;
    between_polls_ = {};
    Duration unseen = range.length();
    for_each_seen(process_, thread_, range, [&](TimeRange seen) {
      unseen -= seen.length();
      add_seen(seen, account);
    });
    account[Heading::tracer] = take_from(unseen, time_within(thread_.pauses, range));
    account[Heading::unknown] += unseen;
    unrecorded_ = unseen;
    return account;
  }

  void add_seen(TimeRange range, Account& account) {
    const Calls& calls = process_.calls;
    const IdRange<CallId> ids = calls.overlapping(thread_.calls, range);
    Parts sum;
    Duration in_empty_probes{};
    cursor_.for_each(ids, range, [&](CallId id, const Parts& parts) {
      sum += parts;
      if (const Region& region = regions_[calls.region[id]]; is_poll(region)) {
        const bool found_nothing =
            region.role == CallRole::poll_probe &&
            !std::ranges::binary_search(process_.probes, id, {}, &Probe::call);
        in_empty_probes += found_nothing ? parts.own_work : Duration::zero();
        // Only folded polls have time that is in no part.
        between_polls_ += calls.range(id).overlap(range) - parts.total();
        between_polls_ += gap_between_polls(id, range);
      }
    });
    between_polls_ += gap_between_polls(ids.last, range);
    Duration outside = range.length();
    account[Heading::waiting] += take_from(outside, sum.late_peer + sum.stalled + in_empty_probes);
    account[Heading::moving_data] +=
        take_from(outside, sum.own_work - in_empty_probes + sum.other_messages);
    account[Heading::files] += take_from(outside, sum.io);
    account[Heading::unknown] += take_from(outside, sum.unknown);
    account[Heading::computing] += outside;
  }

  /// The time of `range` between `call` and the one before it, if both are polls.
  Duration gap_between_polls(CallId call, TimeRange range) const {
    const Calls& calls = process_.calls;
    if (!thread_.calls.contains(call) || call == thread_.calls.first ||
        !is_poll(regions_[calls.region[call]]) ||
        !is_poll(regions_[calls.region[call.previous()]])) {
      return {};
    }
    return range.overlap({calls.leave[call.previous()], calls.enter[call]});
  }

  const Column<RegionId, Region>& regions_;
  const Process& process_;
  const Thread& thread_;
  PartsCursor cursor_;
  Duration between_polls_{};
  Duration unrecorded_{};
};

}  // namespace

ThreadTimes book_thread(const Trace& trace, const StackHeadings& code, const TimeSplit& split,
                        Rank rank, const Thread& thread, TimeRange span) {
  ThreadTimes times = Bookkeeper(trace, split, rank, thread).book(span);
  const Duration in_mpi_files = times.account[Heading::files];
  book_stacks(SampledAccount(code, samples_in(thread, span)), times);
  book_file_calls(file_calls_in(thread, span), times.account[Heading::files] - in_mpi_files, times);
  times.account.files_outside_mpi = times.account[Heading::files] - in_mpi_files;
  return times;
}

Account book_workers(const StackHeadings& code, const Process& process, TimeRange working) {
  Account account;
  for (const Thread& thread : process.threads) {
    if (thread.is_worker) {
      account += SampledAccount(code, samples_in(thread, working)).awake;
    }
  }
  account[Heading::idle] = {};
  account.for_device = account[Heading::waiting];
  return account;
}

}  // namespace landfall::analysis::ledger
