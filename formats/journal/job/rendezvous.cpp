#include "formats/journal/job/rendezvous.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <optional>
#include <thread>

#include "formats/journal/layout/file_layout.hpp"

namespace landfall::formats::journal {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Stage = Rendezvous::Stage;
using Duration = Rendezvous::Clock::duration;

constexpr std::array token_names{"undecided", "all-traced", "all-arrived", "not-all-traced",
                                 "called-off"};
/// Holds a file for each traced rank that has not arrived, spread as the journals are. Only the
/// last to arrive can remove it.
constexpr const char* awaited_folder = "awaited";
constexpr const char* confirmation_name = "confirmation";

/// A rank joins just after MPI_Init. One that has not done so by now never will. So a shorter job
/// that is only partly traced waits for this long.
constexpr Duration time_to_join = 5s;
/// Listing the ranks is expensive in a large job, so each rank first gives the lower ones time to
/// do it.
constexpr Duration turn_per_rank = 50us;
/// How long to wait for the confirmation after the folder is lost: the last rank may have renamed
/// the token and not yet confirmed.
constexpr Duration time_to_confirm = 1s;
/// The sleep between two calls of `progress`, as in Open MPI's own MPI_Finalize. It leaves the
/// cores to ranks that are still at work, and keeps their messages moving.
constexpr Duration nap = 100us;

fs::path token(const fs::path& folder, Stage stage) {
  return folder / token_names[static_cast<std::size_t>(stage)];
}

/// Grows with the wait, up to a limit that keeps a large job to 100,000 checks a second.
Duration time_between_checks(Duration waited, std::uint32_t world_size) {
  return std::min<Duration>(waited / 8, 50ms + world_size * 10us);
}

std::size_t count_entries(const fs::path& folder) {
  std::size_t count = 0;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    count += is_folder_of_ranks(entry->path()) ? count_entries(entry->path()) : 1;
  }
  return count;
}

}  // namespace

void Rendezvous::prepare(const fs::path& folder) {
  File::create(token(folder, Stage::undecided));
  File::create(folder / confirmation_name);
  fs::create_directory(folder / awaited_folder);
}

void Rendezvous::remove_tokens(const fs::path& folder) {
  std::error_code ignored;
  for (const char* name : token_names) {
    fs::remove(folder / name, ignored);
  }
  fs::remove(folder / confirmation_name, ignored);
  fs::remove_all(folder / awaited_folder, ignored);
}

Stage Rendezvous::stage_in(const fs::path& folder) {
  // Opening a folder makes NFS forget what it had cached of the names in it.
  std::error_code ignored;
  const fs::directory_iterator opened(folder, ignored);
  for (std::size_t index = 0; index < token_names.size(); ++index) {
    if (access((folder / token_names[index]).c_str(), F_OK) == 0) {
      return static_cast<Stage>(index);
    }
  }
  return Stage::folder_lost;
}

void Rendezvous::call_off(const fs::path& folder) {
  for (const Stage stage : {Stage::undecided, Stage::all_traced}) {
    std::rename(token(folder, stage).c_str(), token(folder, Stage::called_off).c_str());
  }
}

Rendezvous::Rendezvous(PinnedPath folder, std::uint32_t rank, std::uint32_t world_size)
    : pinned_folder_(std::move(folder)),
      folder_(pinned_folder_.resolve()),
      rank_(rank),
      world_size_(world_size),
      confirmation_(File::open_to_write(folder_ / confirmation_name),
                    pinned_folder_.child(confirmation_name), File::open_to_write) {
  const fs::path awaited = folder_of_rank(folder_ / awaited_folder, rank);
  if (std::error_code ignored; rank >= ranks_per_folder) {
    fs::create_directory(awaited, ignored);
  }
  File::create(awaited / std::to_string(rank));
}

Stage Rendezvous::meet(const std::function<void()>& progress) {
  began_to_wait_ = Clock::now();
  std::optional<Clock::time_point> lost_at;
  for (;;) {
    folder_ = pinned_folder_.resolve();
    Stage stage = is_confirmed() ? Stage::all_arrived : stage_in(folder_);
    if (stage < Stage::all_arrived && (is_unable_to_act_ || access(folder_.c_str(), W_OK) != 0)) {
      stage = Stage::folder_lost;
    }
    const Clock::time_point now = Clock::now();
    if (stage == Stage::folder_lost && has_arrived_) {
      lost_at = lost_at.value_or(now);
      if (now > *lost_at + time_to_confirm) {
        return stage;
      }
    } else if (stage >= Stage::all_arrived) {
      return stage;
    }
    act(stage);
    const Clock::time_point next_check =
        now + time_between_checks(now - began_to_wait_, world_size_);
    do {
      progress();
      std::this_thread::sleep_for(nap);
    } while (Clock::now() < next_check);
  }
}

void Rendezvous::act(Stage stage) {
  if (stage == Stage::all_traced && !has_arrived_) {
    return arrive();
  }
  const Clock::time_point now = Clock::now();
  if (stage != Stage::undecided || now < began_to_wait_ + rank_ * turn_per_rank) {
    return;
  }
  if (count_entries(folder_ / awaited_folder) == world_size_) {
    advance(stage, Stage::all_traced);
  } else if (now > joined_ + time_to_join) {
    advance(stage, Stage::not_all_traced);
  }
}

void Rendezvous::arrive() {
  has_arrived_ = true;
  const fs::path awaited = folder_ / awaited_folder;
  const fs::path own = folder_of_rank(awaited, rank_);
  if (unlink((own / std::to_string(rank_)).c_str()) != 0) {
    return advance(Stage::all_traced, Stage::called_off);
  }
  if (own != awaited) {
    rmdir(own.c_str());  // Succeeds only for the last of its ranks to arrive.
  }
  if (rmdir(awaited.c_str()) == 0) {
    advance(Stage::all_traced, Stage::all_arrived);
  } else if (errno != ENOTEMPTY && errno != EEXIST && errno != ENOENT) {
    advance(Stage::all_traced, Stage::called_off);
  }
}

void Rendezvous::advance(Stage from, Stage to) {
  if (std::rename(token(folder_, from).c_str(), token(folder_, to).c_str()) != 0) {
    is_unable_to_act_ = errno != ENOENT;  // ENOENT: another rank was quicker.
  } else if (to == Stage::all_arrived) {
    try {
      confirmation_.use([](const File& file) { file.resize(1); });
    } catch (const Error&) {
      // The token tells the same, for as long as the folder is there.
    }
  }
}

bool Rendezvous::is_confirmed() const try {
  return confirmation_.use([](const File& file) { return file.size() > 0; });
} catch (const Error&) {
  return false;  // On NFS, a file that another host has removed.
}

}  // namespace landfall::formats::journal
