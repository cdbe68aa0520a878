#include "cli/watch.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <thread>

#include "analysis/hangs/pulse.hpp"
#include "cli/exit_status.hpp"
#include "cli/hang_judge.hpp"
#include "cli/terminal.hpp"
#include "formats/journal/system/liveness.hpp"
#include "formats/recovery/job_scan.hpp"
#include "formats/recovery/job_watch.hpp"
#include "formats/recovery/newest_samples.hpp"
#include "model/printable.hpp"
#include "model/wording.hpp"
#include "report/text/open_calls.hpp"
#include "report/text/pulse.hpp"

namespace landfall::cli {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using formats::journal::JobFolder;
using Clock = std::chrono::steady_clock;

constexpr Clock::duration between_polls = 250ms;
/// How long to wait for a new job in a folder that holds a finished one, since `watch` is often
/// started just before the job.
constexpr Clock::duration time_for_a_new_job = 10s;

/// A line for each of the first few ranks that stay outside MPI, where samples show their code.
void print_whereabouts(const JobFolder& job, const model::Pulse& pulse) {
  // Each rank can take a second, to read a large program's debug information.
  constexpr int most_ranks = 3;
  int looked_at = 0;
  for (const model::Rank rank : pulse.ids()) {
    if (pulse[rank].state != model::RankPulse::State::outside_mpi ||
        pulse[rank].calls_per_second > 0 || pulse[rank].for_at_least < report::time_worth_saying ||
        ++looked_at > most_ranks) {
      continue;
    }
    const auto [definitions, samples] =
        formats::recovery::read_newest_samples(job, rank, pulse[rank].for_at_least);
    if (const auto code = analysis::find_whereabouts(definitions, samples)) {
      print_line(model::printable(fmt::format("{:>8}  {} is {}", "", model::format_rank(rank),
                                              report::whereabouts_text(definitions, *code))));
    }
  }
}

/// Prints a line every other second on a terminal, and to a file ever more rarely, down to one a
/// minute.
class PulsePrinter {
 public:
  void offer(const JobFolder& job, const model::Pulse& pulse, model::Duration age) {
    const Clock::time_point now = Clock::now();
    if (now >= due_) {
      print_line(fmt::format("{:>8}  {}", model::format_duration(age), report::pulse_text(pulse)));
      print_whereabouts(job, pulse);
      due_ = now + (isatty(STDOUT_FILENO) != 0
                        ? 2s
                        : std::clamp<Clock::duration>((now - began_) / 2, 1s, 60s));
    }
  }

 private:
  Clock::time_point began_ = Clock::now();
  Clock::time_point due_ = began_ + 2 * between_polls;
};

std::optional<fs::file_time_type> archive_time(const fs::path& folder) {
  std::error_code error;
  const fs::file_time_type time =
      fs::last_write_time(folder / formats::journal::anchor_name, error);
  return error ? std::nullopt : std::optional(time);
}

/// A job's folder may be set aside or removed at any moment.
std::optional<JobFolder> find_job(const fs::path& folder) try {
  return JobFolder::find(folder);
} catch (const std::runtime_error&) {
  return std::nullopt;
}

bool has_ended(const model::Pulse& pulse, const JobFolder& job) {
  using State = model::RankPulse::State;
  const auto count = [&](State state) {
    return std::ranges::count(pulse, state, &model::RankPulse::state);
  };
  // Ranks that never recorded stay unknown.
  return count(State::ended) == std::ssize(pulse) ||
         (count(State::ended) > 0 && count(State::ended) == std::ssize(job.ranks()) &&
          !job.is_running());
}

}  // namespace

int watch(const WatchOptions& options) {
  const fs::path& folder = options.folder;
  if (fs::exists(folder) && !fs::is_directory(folder)) {
    throw std::runtime_error(folder.string() + ": it is not a job's output folder");
  }
  const Clock::time_point began = Clock::now();
  const std::optional<fs::file_time_type> earlier_archive = archive_time(folder);
  formats::recovery::JobWatch job_watch;
  PulsePrinter printer;
  HangJudge judge(folder, options.hang_after.value_or(model::Duration::max()));
  std::string run_name;
  bool has_seen_it_run = false;
  for (bool is_first = true;; is_first = false) {
    const Clock::time_point poll_began = Clock::now();
    const std::optional<JobFolder> job = find_job(folder);
    if (job && job->run_name() != run_name) {
      run_name = job->run_name();
      job_watch = {};
    }
    const model::Pulse pulse = job ? job_watch.update(*job) : model::Pulse();
    const std::optional<fs::file_time_type> archive = archive_time(folder);
    const bool is_over =
        job ? !pulse.empty() && has_ended(pulse, *job) : has_seen_it_run || archive;
    const bool is_this_job =
        has_seen_it_run || archive != earlier_archive || poll_began - began > time_for_a_new_job;
    if (options.launcher ? !formats::journal::is_alive(*options.launcher).value_or(true)
                         : is_over && is_this_job) {
      print_line("The job has ended.");
      return exit_status::done;
    }
    if (!is_over && !pulse.empty()) {
      has_seen_it_run = true;
      printer.offer(*job, pulse, job_watch.age());
    } else if (is_first) {
      tell(is_over && !options.launcher
               ? folder.string() + " holds a job that has ended; waiting " +
                     model::format_duration(time_for_a_new_job) + " for a new one"
               : "waiting for a job in " + folder.string());
    }
    // Spend at most a fifth of the time on polling, to spare a large job's file system.
    const Clock::duration pause = std::max(between_polls, 4 * (Clock::now() - poll_began));
    if (judge.finds_hang(analysis::time_stuck(pulse, formats::recovery::longest_staleness),
                         job_watch.age())) {
      print_line("The job hangs: " + report::pulse_text(pulse) + ".\n");
      judge.explain();
      return exit_status::condition_held;
    }
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace landfall::cli
