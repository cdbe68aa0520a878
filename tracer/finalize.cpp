#include "tracer/finalize.hpp"

#include <chrono>
#include <csignal>
#include <thread>

#include "formats/otf2/write/global_definitions.hpp"
#include "formats/otf2/write/rank_converter.hpp"
#include "tracer/clock.hpp"
#include "tracer/clock_sync.hpp"

namespace landfall::tracer {
namespace {

namespace fs = std::filesystem;
namespace write = formats::otf2::write;
using namespace std::chrono_literals;

/// A rank joins the folder just after MPI_Init. One that has not done so by now never will.
constexpr std::chrono::nanoseconds time_to_join = 5s;
/// Listing the folder is dear in a large job, so later ranks first give earlier ones time to do it.
constexpr std::chrono::nanoseconds wait_per_rank = 50us;

/// Waits for no other rank without limit: that one may need this one's progress to get here.
bool are_all_traced(const Membership& member) {
  const std::chrono::nanoseconds joined(member.clock_pairs[1].monotonic_ns);
  const auto clock = [] { return std::chrono::nanoseconds(read_ns(CLOCK_MONOTONIC)); };
  const std::chrono::nanoseconds own_turn = clock() + member.rank * wait_per_rank;
  for (std::chrono::nanoseconds nap = 100us;;
       nap = std::min<std::chrono::nanoseconds>(2 * nap, 100ms)) {
    if (const std::optional<bool> verdict = member.folder.verdict()) {
      return *verdict;
    }
    if (clock() >= own_turn) {
      const bool all = member.folder.ranks().size() == member.world_size;
      if (all || clock() > joined + time_to_join) {
        return member.folder.propose_verdict(all);
      }
    }
    std::this_thread::sleep_for(nap);
  }
}

/// libotf2 knows nothing of `ulimit -f`, whose signal would end the job.
class FileSizeSignalIgnored {
 public:
  FileSizeSignalIgnored() {
    struct sigaction ignore {};
    ignore.sa_handler = SIG_IGN;
    sigaction(SIGXFSZ, &ignore, &before_);
  }

  FileSizeSignalIgnored(const FileSizeSignalIgnored&) = delete;
  FileSizeSignalIgnored& operator=(const FileSizeSignalIgnored&) = delete;
  ~FileSizeSignalIgnored() { sigaction(SIGXFSZ, &before_, nullptr); }

 private:
  struct sigaction before_ {};
};

/// Every rank goes through every exchange, whatever has failed, so none is left waiting.
class Conversion {
 public:
  Conversion(Membership& member, const Team& world)
      : member_(member), world_(world), archive_(member.folder.path() / "archive") {}

  void run() {
    const journal::HostClock clock = synchronize_clocks(world_, member_);
    const write::RankIds ids = exchange_definitions();
    write::RankResult result;
    attempt([&] { result = convert(ids, clock); });
    collect(result);
    if (is_first()) {
      attempt([&] { publish(); });
    }
    if (world_.broadcast(failure_).empty()) {
      remove_journals();
    } else if (is_first()) {
      std::error_code ignored;
      fs::remove_all(archive_, ignored);
      member_.warn_once("the journals could not be converted, and are kept: " + failure_);
    }
  }

 private:
  bool is_first() const { return world_.rank() == 0; }

  template <class Work>
  void attempt(Work work) {
    try {
      if (failure_.empty()) {
        work();
      }
    } catch (const std::exception& error) {
      failure_ = error.what();
    }
  }

  write::RankIds add_to_catalog(const std::string& definitions, int rank) {
    write::RankIds ids;
    const auto name = journal::definitions_name(static_cast<std::uint32_t>(rank));
    attempt([&] { ids = catalog_->add(journal::parse_definitions(definitions, name)); });
    return ids;
  }

  /// The first rank asks the others one by one, so that it never holds more than one's definitions.
  write::RankIds exchange_definitions() {
    std::string definitions;
    attempt([&] { definitions = member_.definitions->contents(); });
    if (!is_first()) {
      const auto failure = world_.receive<std::string>(0);
      failure_ = failure_.empty() ? failure : failure_;
      world_.send(definitions, 0);
      return world_.receive<write::RankIds>(0);
    }
    attempt([&] {
      catalog_.emplace(member_.world_size);
      write::begin_archive(archive_);
    });
    write::RankIds own = add_to_catalog(definitions, 0);
    for (int rank = 1; rank < world_.size(); ++rank) {
      world_.send(failure_, rank);
      world_.send(add_to_catalog(world_.receive<std::string>(rank), rank), rank);
    }
    return own;
  }

  write::RankResult convert(const write::RankIds& ids, const journal::HostClock& clock) const {
    if (!member_.start_failure.empty()) {
      write::RankResult result = write::write_missing_rank(member_.rank, archive_);
      result.warnings.push_back("Nothing could be recorded: " + member_.start_failure + '.');
      return result;
    }
    const write::RankSnapshot snapshot(member_.records_folder(), member_.rank);
    write::RankResult result = write::convert_rank(member_.rank, snapshot, ids, clock, archive_);
    if (result.damaged) {
      throw journal::Error(result.warnings.front());
    }
    return result;
  }

  void collect(write::RankResult result) {
    if (!is_first()) {
      world_.send(failure_, 0);
      return world_.send(result, 0);
    }
    for (int rank = 0; rank < world_.size(); ++rank) {
      if (rank > 0) {
        const auto failure = world_.receive<std::string>(rank);
        failure_ = failure_.empty() ? failure : failure_;
        result = world_.receive<write::RankResult>(rank);
      }
      attempt([&] { catalog_->ranks[static_cast<std::size_t>(rank)].result = result; });
    }
  }

  void publish() {
    write::finish_archive(archive_, *catalog_);
    const fs::path anchor = member_.folder.publish(archive_);
    member_.folder.retire();
    tell_user("trace written to " + anchor.string());
  }

  void remove_journals() {
    member_.definitions.reset();
    std::error_code ignored;
    fs::remove(member_.folder.path() / journal::definitions_name(member_.rank), ignored);
    journal::remove_records(member_.records_folder(), member_.rank);
    if (!member_.local_folder.empty()) {
      fs::remove(member_.local_folder, ignored);
    }
    world_.barrier();
    if (is_first()) {
      member_.folder.remove();
    }
  }

  Membership& member_;
  const Team& world_;
  const fs::path archive_;
  std::optional<write::Catalog> catalog_;  ///< On the first rank.
  std::string failure_;
};

}  // namespace

void write_archive_together(Membership& member, void (*end_recording)()) {
  if (!are_all_traced(member)) {
    member.warn_once("only " + std::to_string(member.folder.ranks().size()) + " of " +
                     std::to_string(member.world_size) +
                     " ranks were traced into this folder, so their journals are left unconverted");
    return;
  }
  const Team world;
  end_recording();
  if (!world.is_usable()) {
    member.warn_once("MPI has no communicator to spare, so the journals are left unconverted");
    return;
  }
  const FileSizeSignalIgnored ignored;
  Conversion(member, world).run();
}

}  // namespace landfall::tracer
