#include "formats/journal/system/free_space.hpp"

#include <linux/fs.h>
#include <linux/quota.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <optional>
#include <vector>

#include "formats/journal/system/file_system.hpp"

namespace landfall::formats::journal {
namespace {

/// As statfs names them: ext2 to ext4, XFS, Btrfs, ZFS, F2FS, tmpfs, ramfs and overlay.
constexpr std::array<std::uint32_t, 8> local_types{0xef53,     0x58465342, 0x9123683e, 0x2fc12fc1,
                                                   0xf2f52010, 0x01021994, 0x858458f6, 0x794c7630};
constexpr std::uint32_t lustre_type = 0x0bd00bd0;
/// The same on all architectures. Headers from before Linux 5.14 lack it.
constexpr long quotactl_fd_call = 443;

struct QuotaOwner {
  std::uint32_t type = USRQUOTA;
  std::uint32_t id = 0;
};

/// `struct if_quotactl` of lustre_user.h. Lustre does not answer quotactl.
struct LustreQuotaRequest {
  std::uint32_t command = Q_GETQUOTA;
  QuotaOwner owner;
  std::array<std::uint32_t, 9> unused{};
  if_dqblk quota{};
  std::array<char, 56> target{};
};
static_assert(sizeof(LustreQuotaRequest) == 176);

std::optional<if_dqblk> lustre_quota(const File& folder, QuotaOwner owner) {
  LustreQuotaRequest request{.owner = owner};
  return ioctl(folder.descriptor(), _IOWR('f', 162, LustreQuotaRequest), &request) == 0
             ? std::optional(request.quota)
             : std::nullopt;
}

std::optional<if_dqblk> kernel_quota(const File& folder, QuotaOwner owner) {
  // A seccomp filter may kill whoever makes these calls, and the common ones all forbid them.
  if (prctl(PR_GET_SECCOMP) > 0) {
    return std::nullopt;
  }
  const std::uint32_t command = std::uint32_t{Q_GETQUOTA} << SUBCMDSHIFT | owner.type;
  if_dqblk quota{};
  if (syscall(quotactl_fd_call, folder.descriptor(), command, owner.id, &quota) == 0 ||
      (errno == ENOSYS &&
       syscall(SYS_quotactl, command, mount_of(folder).source.c_str(), owner.id, &quota) == 0)) {
    return quota;
  }
  return std::nullopt;
}

/// The user, group and project that a new file in the folder is charged to. Only root may query a
/// project's quota, but ext4, XFS and Lustre also show it in statfs.
std::vector<QuotaOwner> quota_owners(const File& folder) {
  struct stat status {};
  const bool hands_down_group =
      fstat(folder.descriptor(), &status) == 0 && (status.st_mode & S_ISGID) != 0;
  std::vector<QuotaOwner> owners{{USRQUOTA, geteuid()},
                                 {GRPQUOTA, hands_down_group ? status.st_gid : getegid()}};
  if (fsxattr attributes{}; ioctl(folder.descriptor(), FS_IOC_FSGETXATTR, &attributes) == 0 &&
                            attributes.fsx_projid != 0) {
    owners.push_back({PRJQUOTA, attributes.fsx_projid});
  }
  return owners;
}

/// The soft limit counts, since passing it would start the user's grace period. If it is passed
/// already, the hard limit counts.
std::uint64_t left_of_quota(std::uint64_t used, std::uint64_t soft, std::uint64_t hard) {
  const std::uint64_t below_hard = hard == 0 ? FreeSpace::unlimited : hard - std::min(used, hard);
  return soft != 0 && used <= soft ? std::min(soft - used, below_hard) : below_hard;
}

void apply_quotas(const File& folder, bool is_lustre, FreeSpace& space) {
  for (const QuotaOwner owner : quota_owners(folder)) {
    const std::optional<if_dqblk> quota =
        is_lustre ? lustre_quota(folder, owner) : kernel_quota(folder, owner);
    if (!quota) {
      continue;
    }
    space.tells_quotas = true;
    space.bytes = std::min(space.bytes,
                           left_of_quota(quota->dqb_curspace, quota->dqb_bsoftlimit * QIF_DQBLKSIZE,
                                         quota->dqb_bhardlimit * QIF_DQBLKSIZE));
    space.files = std::min(space.files, left_of_quota(quota->dqb_curinodes, quota->dqb_isoftlimit,
                                                      quota->dqb_ihardlimit));
  }
}

}  // namespace

FreeSpace free_space_in(const std::filesystem::path& folder, Quotas quotas) {
  FreeSpace space;
  struct statfs disk {};
  if (statfs(folder.c_str(), &disk) != 0) {
    return space;
  }
  const auto type = static_cast<std::uint32_t>(disk.f_type);
  space.is_local = std::ranges::find(local_types, type) != local_types.end();
  // A file system without a fixed number of blocks or inodes gives a total of zero.
  if (disk.f_blocks != 0) {
    space.bytes = disk.f_bavail * static_cast<std::uint64_t>(disk.f_frsize);
  }
  if (disk.f_files != 0) {
    space.files = disk.f_ffree;
  }
  try {
    if (quotas == Quotas::asked) {
      apply_quotas(File::open(folder), type == lustre_type, space);
    }
  } catch (const Error&) {
    // The program has taken every descriptor.
  }
  return space;
}

}  // namespace landfall::formats::journal
