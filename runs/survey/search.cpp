#include "runs/survey/search.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <optional>
#include <set>
#include <system_error>
#include <utility>
#include <vector>

#include "formats/journal/job/job_folder.hpp"
#include "formats/journal/system/scratch_folder.hpp"
#include "runs/load.hpp"

namespace landfall::runs {
namespace {

namespace fs = std::filesystem;
namespace journal = formats::journal;

constexpr std::string_view anchor_extension = ".otf2";

/// A part of the whole search, which is from 0 to 1.
struct Portion {
  double begin = 0;
  double length = 1;

  Portion part(std::size_t index, std::size_t parts) const {
    const double each = length / static_cast<double>(parts);
    return {begin + each * static_cast<double>(index), each};
  }
};

/// Without what Landfall is still writing, and without an index.
std::vector<std::string> sorted_names_in(const fs::path& folder) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::string name = entry.path().filename();
    if (!name.starts_with(journal::ScratchFolder::prefix) && name != journal::index_name) {
      names.push_back(std::move(name));
    }
  }
  std::ranges::sort(names);
  return names;
}

/// The names of the archives whose anchors are among `names`.
std::set<std::string> archives_among(const std::vector<std::string>& names) {
  std::set<std::string> archives;
  for (const std::string& name : names) {
    if (name.ends_with(anchor_extension)) {
      archives.insert(name.substr(0, name.size() - anchor_extension.size()));
    }
  }
  return archives;
}

bool lies_beside_its_anchor(const fs::path& name, const std::set<std::string>& archives) {
  const fs::path extension = name.extension();
  return archives.contains(name) ||
         ((extension == ".def" || extension == ".marker") && archives.contains(name.stem())) ||
         (extension == ".thumb" && archives.contains(name.stem().stem()));
}

/// The folder of the journals that `folder` stands for, which may be itself.
std::optional<journal::FileIdentity> journals_of(const fs::path& folder) try {
  const std::optional<journal::JobFolder> job = journal::JobFolder::find(folder);
  return job ? journal::FileIdentity::of(job->path()) : std::nullopt;
} catch (const journal::Error&) {
  return std::nullopt;  // It has several jobs' journals, which are then found one by one.
}

class RunSearch {
 public:
  explicit RunSearch(const std::function<void(Found)>& visit) : visit_(visit) {}

  void look_at(const fs::path& path, Portion portion, bool is_named_by_user) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (!error && access(path.c_str(), R_OK) != 0) {
      error.assign(errno, std::generic_category());
    }
    if (error) {
      tell_unreadable(path, error, portion);
    } else if (is_directory(status)) {
      enter(path, portion);
    } else if (is_regular_file(status) && path.extension() == anchor_extension) {
      visit_({Found::Kind::trace, path, "", portion.begin});
    } else if ((is_named_by_user || is_regular_file(status)) && is_saved_summary(path)) {
      visit_({Found::Kind::saved_summary, path, "", portion.begin});
    } else {
      visit_({Found::Kind::unrelated, path,
              path.string() + " is neither a trace nor a saved summary", portion.begin});
    }
  }

 private:
  void enter(const fs::path& folder, Portion portion) {
    const std::optional<journal::FileIdentity> identity = journal::FileIdentity::of(folder);
    if (identity && !entered_.emplace(identity->device, identity->inode).second) {
      return;
    }
    std::vector<std::string> names;
    std::optional<journal::FileIdentity> journals;
    try {
      names = sorted_names_in(folder);
      journals = journals_of(folder);
    } catch (const fs::filesystem_error& error) {
      return tell_unreadable(folder, error.code(), portion);
    }
    const std::set<std::string> archives = archives_among(names);
    // The folder's name is the one that the user knows. Beside journals, an archive is their copy.
    const bool is_trace = journals || archives.size() == 1;
    if (is_trace) {
      visit_({Found::Kind::trace, folder, "", portion.begin});
    }
    if (journals && journals == identity) {
      return;
    }
    if (journals) {
      entered_.emplace(journals->device, journals->inode);
    }
    for (std::size_t at = 0; at < names.size(); ++at) {
      const std::string& name = names[at];
      if (!(name.ends_with(anchor_extension) ? is_trace : lies_beside_its_anchor(name, archives))) {
        look_at(folder / name, portion.part(at, names.size()), false);
      }
    }
  }

  void tell_unreadable(const fs::path& path, std::error_code error, Portion portion) {
    visit_({Found::Kind::unreadable, path, path.string() + ": " + error.message(), portion.begin});
  }

  const std::function<void(Found)>& visit_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> entered_;
};

}  // namespace

void search_for_runs(std::span<const fs::path> paths, const std::function<void(Found)>& visit) {
  for (const fs::path& path : paths) {
    if (std::error_code error; fs::status(path, error).type() == fs::file_type::not_found) {
      throw std::system_error(error, path.string());
    }
  }
  RunSearch search(visit);
  for (std::size_t at = 0; at < paths.size(); ++at) {
    search.look_at(paths[at], Portion().part(at, paths.size()), true);
  }
}

}  // namespace landfall::runs
