// The folder of one job's journals, OUTPUT/journal-KEY: how it is made, found, turned into an
// archive and removed. Its ranks send each other nothing before MPI_Finalize, so they agree through
// the empty files in it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "formats/journal/system/kept_file.hpp"

namespace landfall::formats::journal {

inline constexpr const char* archive_name = "traces";
inline constexpr const char* anchor_name = "traces.otf2";
/// Beside the archive or the journals. Only `landfall index` makes it.
inline constexpr const char* index_name = "landfall-index";

class JobFolder {
 public:
  /// The names of each rank's files.
  using Files = std::map<std::uint32_t, std::set<std::string>>;

  /// Opens the folder of the job `key`, or makes it and sets aside the output's earlier trace.
  static JobFolder join(const std::filesystem::path& output, const std::string& key);
  /// Like join, but a folder that an earlier job left under the same key is set aside too.
  /// For one rank, at a time when no other rank of its job can have joined.
  static JobFolder prepare(const std::filesystem::path& output, const std::string& key);
  /// The journals that `path` stands for: itself, or the newest job's in it. Changes nothing.
  static std::optional<JobFolder> find(const std::filesystem::path& path);

  /// This path is valid in this process even after another job has moved the folder aside, but only
  /// until the traced program closes descriptors.
  std::filesystem::path path() const { return folder_->pinned_path(); }
  /// A path that may be kept while the program runs.
  PinnedPath pinned() const { return {folder_, {}}; }
  /// What a user should give to `landfall` to read these journals.
  std::filesystem::path path_for_user() const;

  /// Where the job's own ranks build its archive.
  std::filesystem::path staging_path() const { return path() / "archive"; }
  /// Where a rank's file of this name lies: in its folder_of_rank, or else here, as in version 1.
  std::filesystem::path folder_with(std::uint32_t rank, const std::string& name) const;
  std::filesystem::path definitions_of(std::uint32_t rank) const;

  /// The ranks that have their definitions here, ascending.
  std::vector<std::uint32_t> ranks() const;
  Files files() const;
  bool is_running() const;
  /// Whether it was removed, or can no longer be written.
  bool is_lost() const;
  /// Differs between two runs that had the same key.
  std::string run_name() const;

  /// True for exactly one caller in the whole job, so that it warns once.
  bool claim_warning() const;
  /// The same for the notice that free space limits the recording, so that it does not use up the
  /// one warning.
  bool claim_notice_of_shortage() const;
  /// The file in which ranks share what they know of the free space on one of the job's disks.
  PinnedPath free_space_note(std::size_t disk) const;

  /// Moves the whole archive in `staging` to where users look for it, and returns its anchor. If a
  /// newer job has taken over the output, it goes to an earlier-* folder.
  std::filesystem::path publish(const std::filesystem::path& staging) const;
  /// The anchor of the archive that lies beside this folder, if one does.
  std::optional<std::filesystem::path> anchor_beside() const;
  /// From now on, readers take the archive and not these journals.
  void retire() const;
  bool is_retired() const;
  /// Removes the tokens and unfinished archives, and then the folder if nothing else is in it.
  void remove() const;
  void remove_if_empty() const;

 private:
  explicit JobFolder(const std::filesystem::path& path);
  static JobFolder open_or_make(const std::filesystem::path& output, const std::string& key,
                                bool first);

  std::shared_ptr<KeptFile> folder_;
  bool was_marked_ = false;  ///< False for a copy that was made without the empty files.
};

}  // namespace landfall::formats::journal
