// Fills the cores that each rank holds with the time of its threads. What they leave is idle.
#include <algorithm>
#include <vector>

#include "analysis/ledger/account.hpp"
#include "analysis/ledger/thread_account.hpp"
#include "analysis/parallel.hpp"
#include "analysis/ranges.hpp"
#include "analysis/rates.hpp"
#include "shards/questions.hpp"

namespace landfall::analysis::ledger {
namespace {

using namespace model;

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

/// The workers' time first fills the rank's other cores, then the main thread's core while that
/// sleeps, and then more cores, up to the rank's share of the host.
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
Account book_working(const Trace& trace, const StackHeadings& code, const TimeSplit& split,
                     Rank rank, const RankCores& cores, TimeRange working) {
  const Process& process = trace.ranks[rank];
  const auto workers = std::ranges::count_if(process.threads, &Thread::is_worker);
  ThreadTimes all;
  std::vector<TimeRange> spans;
  for (const Thread& thread : process.threads) {
    // A rank's only thread covers its whole working range, even where its first or last calls are
    // not loaded.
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
    const ThreadTimes times = book_thread(trace, code, split, rank, thread, span);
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
  // Sleeping threads hold no core of their own, so sleep beyond the rank's working time is dropped.
  all.take_sleep(account.held() + all.naps + all.other_sleep - working.length());
  // Where no worker is sampled, the process's CPU time still shows that other threads computed
  // while these slept.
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

Account book_rank(const Trace& trace, const StackHeadings& code, const TimeSplit& split,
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

}  // namespace landfall::analysis::ledger
