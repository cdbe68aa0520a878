// The folder of one job's journals, OUTPUT/journal-KEY. Its ranks send each other nothing before
// MPI_Finalize, so they agree through it: by renaming and removing files, which is atomic on every
// file system and needs no free space.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "formats/journal/file.hpp"

namespace landfall::formats::journal {

inline constexpr const char* archive_name = "traces";
inline constexpr const char* anchor_name = "traces.otf2";

class JobFolder {
 public:
  /// Opens the folder of the job `key`, or makes it and sets aside the output's earlier trace.
  static JobFolder join(const std::filesystem::path& output, const std::string& key);
  /// Like join, but a folder that an earlier job left under the same key is set aside too.
  /// For one rank, at a time when no other rank of its job can have joined.
  static JobFolder prepare(const std::filesystem::path& output, const std::string& key);
  /// The journals that `path` stands for: itself, or the newest job's in it. Changes nothing.
  static std::optional<JobFolder> find(const std::filesystem::path& path);

  /// Valid in this process even after another job has set the folder aside.
  std::filesystem::path path() const { return folder_.pinned_path(); }
  /// What a user should give to `landfall` to read these journals.
  std::filesystem::path path_for_user() const;

  /// The ranks that have a journal here, ascending.
  std::vector<std::uint32_t> ranks() const;
  bool is_running() const;
  /// Differs between two runs that had the same key.
  std::string run_name() const;

  /// True for exactly one caller in the whole job, so that it warns once.
  bool claim_warning() const;
  /// The verdict, if there is one yet, on whether all ranks are traced and so may talk.
  std::optional<bool> verdict() const;
  /// The first proposal becomes the verdict for all; returns that.
  bool propose_verdict(bool all_traced) const;

  /// Moves the whole archive in `staging` to where users look for it, and returns its anchor.
  std::filesystem::path publish(const std::filesystem::path& staging) const;
  /// From now on, readers take the archive and not these journals.
  void retire() const;
  void remove() const;

 private:
  explicit JobFolder(const std::filesystem::path& path);
  static JobFolder open_or_make(const std::filesystem::path& output, const std::string& key,
                                bool first);

  File folder_;
};

}  // namespace landfall::formats::journal
