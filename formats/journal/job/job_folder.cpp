#include "formats/journal/job/job_folder.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "formats/journal/job/rendezvous.hpp"
#include "formats/journal/layout/file_layout.hpp"
#include "formats/journal/system/scratch_folder.hpp"

namespace landfall::formats::journal {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view folder_prefix = "journal-";

// Empty files in the folder.
constexpr const char* job_mark = "landfall-job";       ///< Marks the folder as a job's.
constexpr const char* superseded_mark = "superseded";  ///< A newer job has taken the output.
constexpr const char* warning_token = "may-warn";
constexpr const char* shortage_token = "may-tell-of-shortage";

/// For the output's disk, and for that of the journals if they lie elsewhere.
constexpr std::array free_space_notes{"free-space", "free-space-for-journals"};

bool is_there(const fs::path& path) {
  return access(path.c_str(), F_OK) == 0;
}

bool is_marked(const fs::path& folder) {
  return is_there(folder / job_mark);
}

/// Recognises journals that were copied without the empty marker files.
bool has_definitions(const fs::path& folder) {
  std::error_code error;
  return std::any_of(fs::directory_iterator(folder, error), {},
                     [](const fs::directory_entry& file) {
                       return file.path().extension() == definitions_extension &&
                              rank_of_file(file.path().filename());
                     });
}

std::vector<fs::path> job_folders_in(const fs::path& output, bool (*is_job)(const fs::path&)) {
  std::vector<fs::path> folders;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(output, error)) {
    if (entry.path().filename().native().starts_with(folder_prefix) && is_job(entry.path())) {
      folders.push_back(entry.path());
    }
  }
  return folders;
}

fs::path make_folder_for_earlier_trace(const fs::path& output) {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> name{};
  std::strftime(name.data(), name.size(), "earlier-%Y%m%d-%H%M%S", gmtime_r(&now, &parts));
  fs::path folder = output / name.data();
  for (int copy = 2; !fs::create_directory(folder); ++copy) {
    folder = output / (name.data() + ('-' + std::to_string(copy)));
  }
  return folder;
}

/// A user's own folder may have the archive's name.
bool is_users_own(const fs::path& path) {
  if (!fs::is_directory(path)) {
    return is_there(path);
  }
  return std::any_of(fs::directory_iterator(path), {}, [](const fs::directory_entry& entry) {
    const fs::path extension = entry.path().extension();
    return extension != ".evt" && extension != ".def" && extension != ".snap";
  });
}

/// "traces", or "traces-2" and so on if the user has a file or folder of that name.
std::string archive_name_in(const fs::path& folder) {
  std::string name = archive_name;
  for (int copy = 2; is_users_own(folder / name); ++copy) {
    name = archive_name + ('-' + std::to_string(copy));
  }
  return name;
}

/// The anchor comes last, so an archive that has one is whole.
std::vector<fs::path> archive_parts_in(const fs::path& folder) {
  const std::string name = archive_name_in(folder);
  std::vector<fs::path> parts;
  for (const char* extension : {"", ".def", ".marker", ".otf2"}) {
    const fs::path part = folder / (name + extension);
    if (is_there(part)) {
      parts.push_back(part);
    }
  }
  return parts;
}

void set_aside(const fs::path& output, std::vector<fs::path> paths) {
  if (!paths.empty()) {
    const fs::path folder = make_folder_for_earlier_trace(output);
    // Backwards, so that no reader finds an anchor without its events.
    std::ranges::reverse(paths);
    for (const fs::path& path : paths) {
      fs::rename(path, folder / path.filename());
    }
  }
}

/// The folder appears with its tokens or not at all. If another rank was quicker, that one's folder
/// is used.
void make_with_tokens(const fs::path& folder) {
  const ScratchFolder scratch(folder.parent_path());
  const fs::path draft = scratch.path() / "draft";
  fs::create_directory(draft);
  File::create(draft / job_mark);
  File::create(draft / warning_token);
  File::create(draft / shortage_token);
  Rendezvous::prepare(draft);
  std::error_code ignored;
  fs::rename(draft, folder, ignored);
}

}  // namespace

JobFolder::JobFolder(const fs::path& path) {
  File folder = File::open(path);
  std::error_code ignored;
  const fs::path real = fs::read_symlink(folder.pinned_path(), ignored);
  was_marked_ = is_marked(folder.pinned_path());
  folder_ = std::make_shared<KeptFile>(std::move(folder), real, File::open);
}

JobFolder JobFolder::join(const fs::path& output, const std::string& key) {
  return open_or_make(output, key, false);
}

JobFolder JobFolder::prepare(const fs::path& output, const std::string& key) {
  return open_or_make(output, key, true);
}

JobFolder JobFolder::open_or_make(const fs::path& output, const std::string& key, bool first) try {
  const fs::path own = output / (std::string(folder_prefix) + key);
  const auto enter = [&own] {
    JobFolder folder(own);
    folder.folder_->mark_in_use();
    return folder;
  };
  if (!first && is_there(own)) {
    return enter();
  }
  fs::create_directories(output);
  const File locked_output = File::open(output);
  locked_output.lock_exclusively();
  if (first || !is_there(own)) {
    std::vector<fs::path> earlier = archive_parts_in(output);
    const auto is_job = [](const fs::path& path) {
      return is_marked(path) || has_definitions(path);
    };
    for (const fs::path& other : job_folders_in(output, is_job)) {
      if (other == own && !first) {
        continue;
      }
      if (!JobFolder(other).is_running()) {
        earlier.push_back(other);
      } else if (other != own && !is_there(other / superseded_mark)) {
        File::create(other / superseded_mark);
      }
    }
    if (!earlier.empty() && is_there(output / index_name)) {
      earlier.push_back(output / index_name);
    }
    set_aside(output, std::move(earlier));
    make_with_tokens(own);
  }
  return enter();
} catch (const fs::filesystem_error& error) {
  throw Error(error.path1(), error.code().value());
}

std::optional<JobFolder> JobFolder::find(const fs::path& path) {
  if (is_marked(path)) {
    return JobFolder(path);
  }
  std::vector<fs::path> folders = job_folders_in(path, is_marked);
  for (const fs::path& folder : folders) {
    if (!is_there(folder / superseded_mark)) {
      try {
        return JobFolder(folder);
      } catch (const Error&) {
        // Its journals may have been converted and removed just now.
        if (is_there(folder)) {
          throw;
        }
      }
    }
  }
  if (!fs::is_directory(path) || is_there(path / (archive_name_in(path) + ".otf2"))) {
    return std::nullopt;
  }
  if (has_definitions(path)) {
    return JobFolder(path);
  }
  if (folders.empty()) {
    folders = job_folders_in(path, has_definitions);
    if (folders.size() > 1) {
      throw Error(path,
                  "it holds several jobs' journals, but not the empty files that tell which "
                  "is the newest: name one, such as " +
                      folders.front().string());
    }
  }
  return folders.empty() ? std::nullopt : std::optional(JobFolder(folders.front()));
}

fs::path JobFolder::path_for_user() const {
  std::error_code ignored;
  const fs::path real = fs::read_symlink(path(), ignored);
  const bool is_in_output = real.filename().native().starts_with(folder_prefix);
  return is_in_output && !is_there(path() / superseded_mark) ? real.parent_path() : real;
}

std::vector<std::uint32_t> JobFolder::ranks() const {
  std::vector<std::uint32_t> ranks;
  for (const auto& [rank, names] : files()) {
    if (names.contains(definitions_name(rank))) {
      ranks.push_back(rank);
    }
  }
  return ranks;
}

JobFolder::Files JobFolder::files() const {
  Files files;
  std::vector<fs::path> folders{path()};
  for (std::size_t at = 0; at < folders.size(); ++at) {
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folders[at], error)) {
      const std::string name = entry.path().filename();
      if (const std::optional<std::uint32_t> rank = rank_of_file(name)) {
        files[*rank].insert(name);
      } else if (at == 0 && is_folder_of_ranks(entry.path())) {
        folders.push_back(entry.path());
      }
    }
  }
  return files;
}

fs::path JobFolder::folder_with(std::uint32_t rank, const std::string& name) const {
  const fs::path own = folder_of_rank(path(), rank);
  return rank < ranks_per_folder || is_there(own / name) || !is_there(path() / name) ? own : path();
}

fs::path JobFolder::definitions_of(std::uint32_t rank) const {
  return folder_with(rank, definitions_name(rank)) / definitions_name(rank);
}

std::string JobFolder::run_name() const {
  std::error_code ignored;
  const auto made = fs::last_write_time(path() / job_mark, ignored).time_since_epoch().count();
  return std::to_string(static_cast<std::uint64_t>(made));
}

bool JobFolder::is_running() const {
  return folder_->use([](const File& folder) { return folder.is_in_use(); });
}

bool JobFolder::is_lost() const {
  return !is_marked(path()) || access(path().c_str(), W_OK) != 0;
}

bool JobFolder::claim_warning() const {
  return unlink((path() / warning_token).c_str()) == 0;
}

bool JobFolder::claim_notice_of_shortage() const {
  return unlink((path() / shortage_token).c_str()) == 0;
}

PinnedPath JobFolder::free_space_note(std::size_t disk) const {
  return pinned().child(free_space_notes.at(disk));
}

fs::path JobFolder::publish(const fs::path& staging) const try {
  const std::vector<fs::path> parts = archive_parts_in(staging);
  if (parts.empty() || parts.front().has_extension() || parts.back().extension() != ".otf2") {
    throw Error(staging, "the new archive was removed before it could be moved into place");
  }
  const File locked_output = File::open(path() / "..");
  locked_output.lock_exclusively();
  fs::path destination = fs::canonical(path() / "..");
  if (is_there(path() / superseded_mark)) {
    destination = make_folder_for_earlier_trace(destination);
  }
  set_aside(destination, archive_parts_in(destination));
  fs::path published = destination / archive_name_in(destination);
  for (const fs::path& part : parts) {
    fs::rename(part, published.replace_extension(part.extension()));
  }
  return published;
} catch (const fs::filesystem_error& error) {
  throw Error(error.path1(), error.code().value());
}

std::optional<fs::path> JobFolder::anchor_beside() const try {
  const fs::path output = fs::read_symlink(path()).parent_path();
  const fs::path anchor = output / (archive_name_in(output) + ".otf2");
  return is_there(anchor) ? std::optional(anchor) : std::nullopt;
} catch (const fs::filesystem_error&) {
  return std::nullopt;  // It is being replaced.
}

bool JobFolder::is_retired() const {
  return was_marked_ ? !is_marked(path()) : files().empty();
}

void JobFolder::retire() const {
  unlink((path() / job_mark).c_str());
}

void JobFolder::remove() const {
  retire();
  std::error_code ignored;
  Rendezvous::remove_tokens(path());
  for (const char* name : {warning_token, shortage_token, superseded_mark}) {
    fs::remove(path() / name, ignored);
  }
  for (const char* name : free_space_notes) {
    fs::remove(path() / name, ignored);
  }
  fs::remove_all(staging_path(), ignored);
  for (const fs::directory_entry& entry : fs::directory_iterator(path(), ignored)) {
    if (entry.path().filename().native().starts_with(ScratchFolder::prefix)) {
      fs::remove_all(entry.path(), ignored);
    } else if (is_folder_of_ranks(entry.path())) {
      rmdir(entry.path().c_str());
    }
  }
  remove_if_empty();
}

void JobFolder::remove_if_empty() const {
  std::error_code ignored;
  rmdir(fs::canonical(path(), ignored).c_str());
}

}  // namespace landfall::formats::journal
