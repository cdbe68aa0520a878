#include "index/location.hpp"

#include <sys/stat.h>

#include <atomic>

#include "analysis/parallel.hpp"
#include "formats/journal/job/job_folder.hpp"
#include "formats/otf2/read/find_anchor.hpp"
#include "index/data_file.hpp"

namespace landfall::index {
namespace {

namespace fs = std::filesystem;

using formats::journal::index_name;

/// Skips the index, which lies among the journals if those are not inside an output folder.
void add_files_in(const fs::path& folder, std::vector<std::string>& files) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (!entry.is_directory(ignored)) {
      files.push_back(entry.path());
    } else if (entry.path().filename() != index_name && !entry.is_symlink(ignored)) {
      add_files_in(entry.path(), files);
    }
  }
}

std::vector<std::string> files_of(const Location& location) {
  std::vector<std::string> files;
  if (is_directory(location.trace)) {
    add_files_in(location.trace, files);
  } else {
    files = {location.trace, location.name + ".def"};
    add_files_in(location.name, files);
  }
  return files;
}

std::uint64_t stamp_of_file(const std::string& path) {
  struct stat status {};
  stat(path.c_str(), &status);
  return checksum_of(shards::pack(std::tuple(path.substr(path.rfind('/') + 1), status.st_size,
                                             status.st_mtim.tv_sec, status.st_mtim.tv_nsec)));
}

}  // namespace

std::optional<Location> Location::of(const fs::path& path) try {
  if (const auto job = formats::journal::JobFolder::find(path)) {
    const fs::path output = job->path_for_user();
    return Location{output / index_name, fs::canonical(job->path()), output};
  }
  const std::optional<fs::path> anchor = formats::otf2::find_anchor(path);
  return anchor ? std::optional(Location{anchor->parent_path() / index_name, *anchor,
                                         fs::path(*anchor).replace_extension()})
                : std::nullopt;
} catch (const std::runtime_error&) {
  return std::nullopt;
}

fs::perms Location::readers(gid_t group) const {
  std::vector<std::string> paths = files_of(*this);
  paths.push_back(is_directory(trace) ? trace.string() : name);
  fs::perms readers = fs::perms::all;
  for (const std::string& path : paths) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || (status.st_mode & S_IROTH) != 0) {
      continue;
    }
    readers &= ~fs::perms::others_all;
    if ((status.st_mode & S_IRGRP) == 0 || status.st_gid != group) {
      readers &= ~fs::perms::group_all;
    }
  }
  return readers;
}

std::uint64_t Location::stamp() const {
  const std::vector<std::string> files = files_of(*this);
  std::atomic<std::uint64_t> sum =
      is_directory(trace) ? 0 : checksum_of(open_part(trace).read_all());
  analysis::for_each_block(files.size(), [&](std::size_t first, std::size_t end) {
    for (const std::string& file : std::span(files).subspan(first, end - first)) {
      sum += stamp_of_file(file);
    }
  });
  return sum;
}

}  // namespace landfall::index
