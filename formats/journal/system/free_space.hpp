// How much more this user may write into a folder: the least that its disk and the quotas allow.
#pragma once

#include <cstdint>
#include <filesystem>

namespace landfall::formats::journal {

struct FreeSpace {
  static constexpr std::uint64_t unlimited = UINT64_MAX;

  std::uint64_t bytes = unlimited;
  std::uint64_t files = unlimited;
  bool is_local = false;      ///< The disk belongs to this host, and asking it is cheap.
  bool tells_quotas = false;  ///< The file system has answered a query about a quota.

  /// A network file system that answers no such query can still have a quota, as NFS and GPFS often
  /// do.
  bool may_hide_quota() const { return !is_local && !tells_quotas; }
  void fields(auto& visit) { visit(bytes, files, is_local, tells_quotas); }
};

enum class Quotas : bool { skipped, asked };

/// What cannot be found out is unlimited. Only asking for quotas takes a descriptor.
FreeSpace free_space_in(const std::filesystem::path& folder, Quotas quotas = Quotas::asked);

}  // namespace landfall::formats::journal
