#include "formats/journal/job_folder.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <ctime>
#include <thread>

#include "formats/journal/layout.hpp"
#include "formats/journal/scratch_folder.hpp"

namespace landfall::formats::journal {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view folder_prefix = "journal-";

// Empty files in the folder.
constexpr const char* job_mark = "landfall-job";       ///< Tells it from a user's own folder.
constexpr const char* superseded_mark = "superseded";  ///< A newer job has taken the output.
constexpr const char* warning_token = "may-warn";
constexpr const char* undecided_token = "undecided";
constexpr const char* all_traced_token = "all-traced";
constexpr const char* not_all_traced_token = "not-all-traced";

bool is_there(const fs::path& path) {
  return access(path.c_str(), F_OK) == 0;
}

std::vector<fs::path> job_folders_in(const fs::path& output) {
  std::vector<fs::path> folders;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(output, error)) {
    if (entry.path().filename().native().starts_with(folder_prefix) &&
        is_there(entry.path() / job_mark)) {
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

/// The usual name, unless the user has taken it.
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

void set_aside(const fs::path& output, const std::vector<fs::path>& paths) {
  if (!paths.empty()) {
    const fs::path folder = make_folder_for_earlier_trace(output);
    for (const fs::path& path : paths) {
      fs::rename(path, folder / path.filename());
    }
  }
}

/// The folder appears with its tokens or not at all. If another rank was quicker, its folder
/// stands.
void make_with_tokens(const fs::path& folder) {
  const ScratchFolder scratch(folder.parent_path());
  const fs::path draft = scratch.path() / "draft";
  fs::create_directory(draft);
  for (const char* token : {job_mark, warning_token, undecided_token}) {
    File::create(draft / token);
  }
  std::error_code ignored;
  fs::rename(draft, folder, ignored);
}

}  // namespace

JobFolder::JobFolder(const fs::path& path) : folder_(File::open(path)) {}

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
    folder.folder_.mark_in_use();
    return folder;
  };
  if (!first && is_there(own)) {
    return enter();
  }
  fs::create_directories(output);
  const File turn = File::open(output);
  turn.take_turn();
  if (first || !is_there(own)) {
    std::vector<fs::path> earlier = archive_parts_in(output);
    for (const fs::path& other : job_folders_in(output)) {
      if (other == own && !first) {
        continue;
      }
      if (!JobFolder(other).is_running()) {
        earlier.push_back(other);
      } else if (other != own && !is_there(other / superseded_mark)) {
        File::create(other / superseded_mark);
      }
    }
    set_aside(output, earlier);
    make_with_tokens(own);
  }
  return enter();
} catch (const fs::filesystem_error& error) {
  throw Error(error.path1(), error.code().value());
}

std::optional<JobFolder> JobFolder::find(const fs::path& path) {
  if (is_there(path / job_mark)) {
    return JobFolder(path);
  }
  const std::vector<fs::path> folders = job_folders_in(path);
  for (const fs::path& folder : folders) {
    if (!is_there(folder / superseded_mark)) {
      return JobFolder(folder);
    }
  }
  if (!folders.empty() && !is_there(path / anchor_name)) {
    return JobFolder(folders.front());
  }
  return std::nullopt;
}

fs::path JobFolder::path_for_user() const {
  std::error_code ignored;
  const fs::path real = fs::read_symlink(path(), ignored);
  return is_there(path() / superseded_mark) ? real : real.parent_path();
}

std::vector<std::uint32_t> JobFolder::ranks() const {
  std::vector<std::uint32_t> ranks;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(path(), error)) {
    const std::string name = entry.path().filename();
    std::uint32_t rank = 0;
    std::from_chars(name.data(), name.data() + name.size(), rank);
    if (name == definitions_name(rank)) {
      ranks.push_back(rank);
    }
  }
  std::sort(ranks.begin(), ranks.end());
  return ranks;
}

std::string JobFolder::run_name() const {
  std::error_code ignored;
  const auto made = fs::last_write_time(path() / job_mark, ignored).time_since_epoch().count();
  return std::to_string(static_cast<std::uint64_t>(made));
}

bool JobFolder::is_running() const {
  return folder_.is_in_use();
}

bool JobFolder::claim_warning() const {
  return unlink((path() / warning_token).c_str()) == 0;
}

std::optional<bool> JobFolder::verdict() const {
  if (is_there(path() / all_traced_token)) {
    return true;
  }
  return is_there(path() / not_all_traced_token) ? std::optional(false) : std::nullopt;
}

bool JobFolder::propose_verdict(bool all_traced) const {
  // NFS can show another host's rename late, by up to its 60 s of attribute caching.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(90);
  const fs::path proposal = path() / (all_traced ? all_traced_token : not_all_traced_token);
  std::error_code error;
  fs::rename(path() / undecided_token, proposal, error);
  while (!verdict() && error == std::errc::no_such_file_or_directory &&
         is_there(path() / job_mark) && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return verdict().value_or(false);
}

fs::path JobFolder::publish(const fs::path& staging) const try {
  const File turn = File::open(path() / "..");
  turn.take_turn();
  fs::path destination = fs::canonical(path() / "..");
  if (is_there(path() / superseded_mark)) {
    destination = make_folder_for_earlier_trace(destination);
  }
  set_aside(destination, archive_parts_in(destination));
  fs::path published = destination / archive_name_in(destination);
  for (const fs::path& part : archive_parts_in(staging)) {
    fs::rename(part, published.replace_extension(part.extension()));
  }
  return published;
} catch (const fs::filesystem_error& error) {
  throw Error(error.path1(), error.code().value());
}

void JobFolder::retire() const {
  unlink((path() / job_mark).c_str());
}

void JobFolder::remove() const {
  retire();
  std::error_code ignored;
  fs::remove_all(fs::read_symlink(path(), ignored), ignored);
}

}  // namespace landfall::formats::journal
