#include "formats/journal/system/file_system.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>
#include <string>

namespace landfall::formats::journal {
namespace {

/// File systems on which all hosts see the same locks and contents. Local ones count, since other
/// hosts reach them only through a server on this host.
constexpr std::array coherent_types{"ext2", "ext3",  "ext4",  "xfs",     "btrfs",  "zfs",
                                    "f2fs", "tmpfs", "ramfs", "overlay", "rootfs", "gpfs"};

std::string mount_id_of(const File& file) {
  std::ifstream fields("/proc/self/fdinfo/" + std::to_string(file.descriptor()));
  std::string word;
  while (fields >> word && word != "mnt_id:") {
  }
  return fields >> word ? word : "";
}

}  // namespace

Sharing sharing_of_mount(std::string_view type, std::string_view options) {
  const std::string list = ',' + std::string(options) + ',';
  const auto has = [&](const std::string& option) {
    return list.find(',' + option + ',') != std::string::npos;
  };
  if (type == "nfs" || type == "nfs4") {
    return {.has_common_locks =
                !has("nolock") && !has("local_lock=all") && !has("local_lock=posix")};
  }
  if (type == "lustre") {
    return {.has_common_locks = has("flock"), .has_fresh_contents = true};
  }
  const bool is_coherent = std::ranges::find(coherent_types, type) != coherent_types.end();
  return {is_coherent, is_coherent};
}

Mount mount_of(const File& file) {
  const std::string start = mount_id_of(file) + ' ';
  std::ifstream mounts("/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    // The last three fields follow " - ": see proc(5).
    if (const std::size_t dash = line.find(" - ");
        line.starts_with(start) && dash != std::string::npos) {
      Mount mount{.options = line.substr(line.rfind(' ') + 1)};
      std::istringstream(line.substr(dash + 3)) >> mount.type >> mount.source;
      return mount;
    }
  }
  return {};
}

Sharing sharing_of(const File& file) {
  const Mount mount = mount_of(file);
  Sharing sharing = sharing_of_mount(mount.type, mount.options);
  sharing.has_common_locks &= file.has_locks();
  return sharing;
}

}  // namespace landfall::formats::journal
