#include "index/location.hpp"

#include <sys/stat.h>

#include <atomic>

#include "analysis/parallel.hpp"
#include "formats/journal/job_folder.hpp"
#include "formats/otf2/read/find_anchor.hpp"
#include "index/data_file.hpp"

namespace landfall::index {
namespace {

namespace fs = std::filesystem;

constexpr const char* folder_name = "landfall-index";

/// Without an index, which lies among the journals where those are in no output folder.
void add_files_in(const fs::path& folder, std::vector<std::string>& files) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (!entry.is_directory(ignored)) {
      files.push_back(entry.path());
    } else if (entry.path().filename() != folder_name && !entry.is_symlink(ignored)) {
      add_files_in(entry.path(), files);
    }
  }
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
    return Location{output / folder_name, fs::canonical(job->path()), output};
  }
  const std::optional<fs::path> anchor = formats::otf2::find_anchor(path);
  return anchor ? std::optional(Location{anchor->parent_path() / folder_name, *anchor,
                                         fs::path(*anchor).replace_extension()})
                : std::nullopt;
} catch (const std::runtime_error&) {
  return std::nullopt;
}

std::uint64_t Location::stamp() const {
  std::vector<std::string> files;
  std::atomic<std::uint64_t> sum = 0;
  if (is_directory(trace)) {
    add_files_in(trace, files);
  } else {
    sum = checksum_of(open_part(trace).read_all());
    files = {trace, name + ".def"};
    add_files_in(name, files);
  }
  analysis::for_each_block(files.size(), [&](std::size_t first, std::size_t end) {
    for (const std::string& file : std::span(files).subspan(first, end - first)) {
      sum += stamp_of_file(file);
    }
  });
  return sum;
}

}  // namespace landfall::index
