#include "analysis/ledger/account.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "analysis/assumptions.hpp"
#include "analysis/code/call_site.hpp"
#include "analysis/code/profile.hpp"
#include "analysis/code/stretches.hpp"
#include "analysis/files/file_totals.hpp"
#include "analysis/parallel.hpp"
#include "analysis/ranges.hpp"
#include "analysis/rates.hpp"
#include "analysis/statistics/tracer_time.hpp"
#include "analysis/thresholds.hpp"
#include "shards/questions.hpp"

namespace landfall::analysis::ledger {
namespace {

using namespace model;

/// Takes as much of `wanted` from `source` as it has, and returns that.
Duration take_from(Duration& source, Duration wanted) {
  const Duration taken = std::clamp(wanted, Duration::zero(), std::max(source, Duration::zero()));
  source -= taken;
  return taken;
}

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

/// What some threads did. Their sleep outside MPI is not yet in the account, since its heading
/// depends on what the rank's other threads did.
struct ThreadTimes {
  Account account;
  Duration naps{};  ///< Asleep between two polls.
  Duration other_sleep{};
  Duration on_cpu{};
  Duration process_on_cpu{};  ///< Of all the rank's threads, recorded or not.

  /// Takes up to `time` out of the sleep, the naps last, and returns how much that was.
  Duration take_sleep(Duration time) {
    const Duration taken = take_from(other_sleep, time);
    return taken + take_from(naps, time - taken);
  }
};

/// What tells the heading of a stack.
struct Code {
  const Definitions& definitions;
  const FileWorks& file_works;
};

Heading heading_of(const Code& code, const Sample& sample) {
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

/// The times of some samples. A heading with very few of them has none: those may be chance, in a
/// run so short that each is much of it.
struct SampledAccount {
  Account awake;
  Account asleep;

  SampledAccount(const Code& code, std::span<const Sample> samples) {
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

/// File calls are measured, so they count even where too few samples show them. `sampled` is what
/// those have booked.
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
    Duration in_vain{};
    cursor_.for_each(ids, range, [&](CallId id, const Parts& parts) {
      sum += parts;
      if (const Region& region = regions_[calls.region[id]]; is_poll(region)) {
        const bool found_nothing =
            region.role == CallRole::poll_probe &&
            !std::ranges::binary_search(process_.probes, id, {}, &Probe::call);
        in_vain += found_nothing ? parts.own_work : Duration::zero();
        // Only folded polls have time that is in no part.
        between_polls_ += calls.range(id).overlap(range) - parts.total();
        between_polls_ += gap_between_polls(id, range);
      }
    });
    between_polls_ += gap_between_polls(ids.last, range);
    Duration outside = range.length();
    account[Heading::waiting] += take_from(outside, sum.late_peer + sum.stalled + in_vain);
    account[Heading::moving_data] +=
        take_from(outside, sum.own_work - in_vain + sum.other_messages);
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

/// What the workers did on a CPU, or wanted one for.
Account book_workers(const Code& code, const Process& process, TimeRange working) {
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

/// Moves up to `time` from one account to another, each heading in proportion. Returns how much.
Duration transfer(Account& from, Account& to, Duration time) {
  const double part = from.held() > time ? share(std::max(time, Duration()), from.held()) : 1;
  Duration moved{};
  for (const Heading heading : headings) {
    const Duration some =
        take_from(from[heading], std::min(time - moved, scaled(from[heading], part)));
    to[heading] += some;
    moved += some;
  }
  to.for_device += take_from(from.for_device, scaled(from.for_device, part));
  return moved;
}

/// Workers fill the rank's further cores, then its first while that sleeps, and then spare ones.
void add_further_cores(Account workers, const RankCores& cores, Duration length, ThreadTimes& all) {
  Account& account = all.account;
  const auto held = [&] { return account.held() + all.naps + all.other_sleep; };
  const Duration before = held();
  const Duration further = std::max(scaled(length, cores.held()) - before, Duration());
  account[Heading::idle] += further - transfer(workers, account, further);
  workers[Heading::without_cpu] = {};
  all.take_sleep(transfer(workers, account, all.naps + all.other_sleep));
  transfer(workers, account,
           cores.at_most > 0 ? scaled(length, cores.at_most) - held() : workers.held());
  account.further_cores = held() - before;
}

/// The rank's own time from MPI_Init to MPI_Finalize.
Account book_working(const Trace& trace, const Code& code, const TimeSplit& split, Rank rank,
                     const RankCores& cores, TimeRange working) {
  const Process& process = trace.ranks[rank];
  const auto workers = std::ranges::count_if(process.threads, &Thread::is_worker);
  ThreadTimes all;
  std::vector<TimeRange> spans;
  for (const Thread& thread : process.threads) {
    // A rank's only thread is its whole time, even where its first or last calls are not loaded.
    TimeRange span = working;
    if (std::ssize(process.threads) - workers > 1 || thread.is_worker) {
      if (thread.calls.empty()) {
        continue;
      }
      const Time last_seen = thread.samples.empty() ? Time() : thread.samples.back().time;
      span = clipped({process.calls.enter[thread.calls.first],
                      std::max(process.calls.leave[thread.calls.last.previous()], last_seen)},
                     working);
    }
    spans.push_back(span);
    ThreadTimes times = Bookkeeper(trace, split, rank, thread).book(span);
    const Duration in_mpi_files = times.account[Heading::files];
    book_stacks(SampledAccount(code, samples_in(thread, span)), times);
    book_file_calls(file_calls_in(thread, span), times.account[Heading::files] - in_mpi_files,
                    times);
    times.account.files_outside_mpi = times.account[Heading::files] - in_mpi_files;
    all.account += times.account;
    all.naps += times.naps;
    all.other_sleep += times.other_sleep;
    all.on_cpu += times.on_cpu;
    all.process_on_cpu = std::max(all.process_on_cpu, times.process_on_cpu);
  }
  Account& account = all.account;
  unite(spans);
  for_each_outside(spans, working, [&](TimeRange rest) {
    const Duration off = time_within(process.recording_off, rest);
    account[Heading::unknown] += off;
    account[Heading::computing] += rest.length() - off;
  });
  // Beyond the rank's one core, a sleeping thread holds none.
  all.take_sleep(account.held() + all.naps + all.other_sleep - working.length());
  // Where no worker is sampled, the process's CPU time still shows that some use the core
  // meanwhile.
  if (std::ranges::none_of(process.threads, [](const Thread& thread) {
        return thread.is_worker && !thread.samples.empty();
      })) {
    account[Heading::computing] += all.take_sleep(all.process_on_cpu - all.on_cpu);
  }
  add_further_cores(book_workers(code, process, working), cores, working.length(), all);
  account[Heading::waiting] += all.naps;
  account[Heading::idle] += all.other_sleep;
  account.asleep = all.naps + all.other_sleep;
  account.naps = all.naps;
  return account;
}

Account book_rank(const Trace& trace, const Code& code, const TimeSplit& split,
                  const Efficiency& efficiency, Rank rank, const RankCores& cores) {
  const Process& process = trace.ranks[rank];
  const TimeRange run = efficiency.working;
  const TimeRange recorded = clipped(process.recorded, trace.loaded);
  // A rank can compute throughout a part of the run, without any call.
  TimeRange working = process.calls.size() > 0 ? efficiency.ranks[rank].working : recorded;
  working = {std::clamp(working.begin, run.begin, run.end),
             std::clamp(working.end, run.begin, run.end)};
  Account account = book_working(trace, code, split, rank, cores, working);

  // Only MPI_Init and MPI_Finalize make the working range shorter than the record.
  const bool is_finalized = process.ending == Ending::finalized;
  const bool starts_late = is_finalized || efficiency.ranks[rank].working.begin > recorded.begin;
  const bool ends_early = is_finalized || (process.calls.size() > 0 &&
                                           efficiency.ranks[rank].working.end < recorded.end);
  for (const auto& [is_known, time] :
       {std::pair(starts_late, working.begin - run.begin), {ends_early, run.end - working.end}}) {
    const Duration further = scaled(time, cores.held() - 1);
    account[is_known ? Heading::idle : Heading::unknown] += time + further;
    account.further_cores += further;
  }
  return account;
}

}  // namespace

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

Column<Rank, Account> book_time(const Trace& trace, const TimeSplit& split,
                                const Efficiency& efficiency, const Column<Rank, RankCores>& cores,
                                const FileWorks& file_works, const Progress& progress,
                                const shards::Exchange& exchange) {
  Column<Rank, Account> accounts(trace.ranks.size());
  for_each_rank(trace, progress, "Booking the time", [&](Rank rank) {
    if (trace.ranks[rank].selected) {
      accounts[rank] =
          book_rank(trace, {trace.definitions, file_works}, split, efficiency, rank, cores[rank]);
    }
  });
  shards::share_by_rank(exchange, trace, accounts);
  return accounts;
}

Account sum_of_accounts(const Column<Rank, Account>& accounts) {
  Account sum;
  for (const Account& account : accounts) {
    sum += account;
  }
  return sum;
}

Loss largest_loss(const Account& account, const Efficiency& efficiency) {
  constexpr std::array losses{Heading::waiting, Heading::moving_data, Heading::files,
                              Heading::idle,    Heading::without_cpu, Heading::tracer};
  const Heading largest =
      *std::ranges::max_element(losses, {}, [&](Heading heading) { return account[heading]; });
  const double own = account.share_of(largest);
  const double standing = account.share_of(Heading::waiting) + account.share_of(Heading::idle);
  double saved = own + standing;
  if (largest == Heading::waiting || largest == Heading::idle) {
    // Each can be the other's effect: a rank waits for a sleeping peer, or ends early.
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
