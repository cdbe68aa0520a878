#include "tracer/finalize/write_archive.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <chrono>
#include <map>
#include <optional>

#include "formats/journal/job/conversion_claim.hpp"
#include "formats/journal/system/environment.hpp"
#include "formats/otf2/write/global_definitions.hpp"
#include "formats/otf2/write/rank_converter.hpp"
#include "formats/symbols/libdw.hpp"
#include "model/command_line.hpp"
#include "model/wording.hpp"
#include "tracer/finalize/archive_space.hpp"
#include "tracer/finalize/clock_sync.hpp"
#include "tracer/preload/own_work.hpp"
#include "tracer/preload/standard_descriptors.hpp"
#include "tracer/stacks/module_files.hpp"

namespace landfall::tracer {
namespace {

namespace fs = std::filesystem;
namespace write = formats::otf2::write;
using Stage = journal::Rendezvous::Stage;

/// Every rank goes through every exchange, whatever has failed, so none is left waiting.
class InJobConversion {
 public:
  InJobConversion(Membership& member, const PrivateCommunicator& world)
      : member_(member),
        world_(world),
        tree_(world.tree()),
        archive_(member.folder.staging_path()) {}

  void run() {
    const auto begin = std::chrono::steady_clock::now();
    if (tree_.is_root()) {
      // Take over from any `recover` that is under way, since the job can synchronise the clocks.
      attempt([&] { claim_.emplace(member_.folder, journal::ConversionClaim::Displace::anyone); });
    }
    most_bytes_ = bytes_for_own_archive(world_, member_);
    const journal::HostClock clock = synchronize_clocks(world_, member_);
    attempt([&] { read_definitions(); });
    const auto common = world_.broadcast(tree_, write::properties_of(definitions_));
    const write::RankIds ids = merge_definitions();
    const bool wants_totals = any_rank_may_drop();
    write::RankResult result;
    attempt([&] { result = convert(ids, clock, wants_totals); });
    result.describe(definitions_, tree_.is_root() ? std::vector<journal::Property>() : common);

    gather_failure();
    const std::vector<write::RankResult> results = world_.gather(result);
    fs::path anchor;
    if (tree_.is_root()) {
      attempt([&] { anchor = publish(results); });
    }
    if (world_.broadcast(tree_, failure_).empty()) {
      if (tree_.is_root() && !member_.launch.is_later_lone_process()) {
        const model::Seconds taken = std::chrono::steady_clock::now() - begin;
        tell_user(fmt::format("trace written to {} ({} in {:.2f} s)", anchor.string(),
                              model::format_bytes(bytes_), taken.count()));
      }
      remove_journals(result);
    } else if (tree_.is_root()) {
      std::error_code ignored;
      fs::remove_all(archive_, ignored);
      member_.warn_once("the journals could not be converted, and are kept: " + failure_);
    }
  }

 private:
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

  /// Afterwards the first rank has a failure if any rank had one.
  void gather_failure() {
    for (const int child : tree_.children()) {
      const auto theirs = world_.receive<std::string>(child);
      failure_ = failure_.empty() ? theirs : failure_;
    }
    if (!tree_.is_root()) {
      world_.send(failure_, tree_.parent());
    }
  }

  bool any_rank_may_drop() const {
    const std::vector<char> all = world_.gather(static_cast<char>(write::may_drop(definitions_)));
    return world_.broadcast(tree_, static_cast<char>(std::ranges::count(all, 1) > 0)) != 0;
  }

  void read_definitions() {
    definitions_ = journal::parse_definitions(member_.definitions->contents(),
                                              member_.definitions_path().resolve());
    if (!definitions_.damage.empty()) {
      throw journal::Error(definitions_.damage);
    }
    definitions_.sampled_code =
        journal::SampleLog::read(member_.records_folder().resolve(), member_.rank).code;
  }

  /// Catalogs are merged up the tree of ranks, and the archive's numbers are sent back down.
  write::RankIds merge_definitions() {
    const write::RankIds own = catalog_.add(definitions_);
    definitions_.code =
        definitions_.sampled_code = {};  // The catalog has copies of these, which can be large.
    std::map<int, write::Renumbering> of_children;
    for (const int child : tree_.children()) {
      of_children[child] = catalog_.merge(world_.receive<write::Catalog::Contents>(child));
    }
    write::Renumbering to_archive;
    if (tree_.is_root()) {
      attempt([&] { write::begin_archive(archive_); });
      to_archive = catalog_.resolve(open_mapped_file);
    } else {
      world_.send(catalog_.contents(), tree_.parent());
      to_archive = world_.receive<write::Renumbering>(tree_.parent());
    }
    for (const int child : tree_.largest_first()) {
      world_.send(to_archive(of_children[child]), child);
    }
    return to_archive(own);
  }

  write::RankResult convert(const write::RankIds& ids, const journal::HostClock& clock,
                            bool wants_totals) const {
    if (!member_.start_failure.empty()) {
      write::RankResult result = write::write_missing_rank(member_.rank, archive_);
      result.warnings.push_back("Nothing could be recorded: " + member_.start_failure + '.');
      return result;
    }
    write::RankSnapshot snapshot(member_.records_folder().resolve(), member_.rank,
                                 journal::Liveness::ended);
    snapshot.wants_totals = wants_totals;
    write::RankResult result =
        write::convert_rank(member_.rank, std::move(snapshot), ids, clock, archive_, most_bytes_);
    if (result.damaged) {
      throw journal::Error(result.warnings.front());
    }
    return result;
  }

  /// Returns the archive's anchor.
  fs::path publish(const std::vector<write::RankResult>& results) {
    bytes_ = write::finish_archive(archive_, catalog_, results);
    if (claim_) {
      claim_->check();
    }
    fs::path anchor = member_.folder.publish(archive_);
    member_.folder.retire();
    return anchor;
  }

  void remove_journals(const write::RankResult& result) {
    member_.definitions.reset();
    std::error_code ignored;
    fs::remove(member_.definitions_path().resolve(), ignored);
    // A thread's file that could not be set up is not among those converted, and holds nothing.
    journal::remove_records(member_.records_folder().resolve(), member_.rank,
                            result.threads_with_journals() + 1);
    if (!member_.local_folder.empty()) {
      fs::remove(member_.local_folder, ignored);
    }
    world_.gather(char{});  // The first rank goes on once all have removed theirs.
    if (tree_.is_root()) {
      member_.folder.remove();
    }
  }

  Membership& member_;
  const PrivateCommunicator& world_;
  const BinomialTree& tree_;
  const fs::path archive_;
  journal::Definitions definitions_;
  write::Catalog catalog_;                         ///< Of this rank's subtree.
  std::optional<journal::ConversionClaim> claim_;  ///< On the first rank.
  std::uint64_t most_bytes_ = 0;
  std::uint64_t bytes_ = 0;  ///< Of the finished archive, on the first rank.
  std::string failure_;
};

}  // namespace

void write_archive_together(Membership& member, std::string obstacle, void (*end_recording)()) {
  if (journal::variable(journal::convert_variable) == "0") {
    if (member.folder.claim_warning() && !member.launch.is_later_lone_process()) {
      tell_user("journals written. Read them as they are, or convert them with: landfall recover " +
                model::trace_word(member.folder.path_for_user()));
    }
    return journal::Rendezvous::call_off(member.folder.path());
  }
  const std::string left_unconverted = ", so the journals are left unconverted";
  obstacle = obstacle.empty() ? PrivateCommunicator::obstacle(member.world_size) : obstacle;
  if (!obstacle.empty()) {
    member.warn_once("rank " + std::to_string(member.rank) + ' ' + obstacle + left_unconverted);
    return journal::Rendezvous::call_off(member.folder.path());
  }
  const Stage stage = member.rendezvous->meet(drive_progress);
  member.rendezvous.reset();
  if (stage == Stage::not_all_traced) {
    return member.warn_once("only " + std::to_string(member.folder.ranks().size()) + " of " +
                            std::to_string(member.world_size) +
                            " ranks were traced into this folder" + left_unconverted);
  }
  if (stage != Stage::all_arrived) {
    return member.warn_once("the ranks could not meet in MPI_Finalize" + left_unconverted);
  }
  end_recording();
  const PrivateCommunicator world;
  if (!world.is_usable()) {
    return member.warn_once("MPI has no communicator to spare" + left_unconverted);
  }
  const WriteSignalsDiscarded discarded;  // libotf2 knows nothing of `ulimit -f`.
  const StandardDescriptorsTaken taken;
  InJobConversion(member, world).run();
  if (world.tree().is_root() && formats::symbols::libdw() != nullptr) {
    // Unload libdw, since the program may still load its own copies of libdw's dependencies.
    dlclose(formats::symbols::libdw());
  }
}

}  // namespace landfall::tracer
