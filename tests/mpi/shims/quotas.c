// Makes a disk seem huge, and of the $QUOTA_SYSTEM: linux, old_linux (before quotactl_fd), lustre,
// or nfs, which tells of no quota. The quota of $QUOTA_TYPE is $QUOTA_KB, and all that is on
// $SMALL_DISK counts towards it. Each statfs adds a byte to $QUOTA_LOG.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/quota.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { project = 4711, quotactl_fd_call = 443 };

/// Lustre's struct if_quotactl.
struct LustreRequest {
  uint32_t command, type, id, status, valid, index;
  struct if_dqinfo info;
  struct if_dqblk quota;
  char target_type[16];
  char target[40];
};

static const char* setting(const char* name) {
  const char* value = getenv(name);
  return value != NULL ? value : "";
}

static int is_system(const char* name) {
  return strcmp(setting("QUOTA_SYSTEM"), name) == 0;
}

static int fail(int error) {
  errno = error;
  return -1;
}

static int get_quota(uint32_t type, uint32_t id, struct if_dqblk* quota) {
  const uint32_t own[] = {geteuid(), getegid(), project};
  struct statvfs disk;
  if (type > PRJQUOTA || id != own[type] || statvfs(setting("SMALL_DISK"), &disk) != 0) {
    return fail(EPERM);
  }
  *quota = (struct if_dqblk){.dqb_curspace = (disk.f_blocks - disk.f_bfree) * disk.f_frsize};
  if (type == strtoul(setting("QUOTA_TYPE"), NULL, 10)) {
    quota->dqb_bsoftlimit = strtoul(setting("QUOTA_KB"), NULL, 10);
    quota->dqb_bhardlimit = 100 * quota->dqb_bsoftlimit;
  }
  return 0;
}

int statfs(const char* path, struct statfs* disk) {
  const int result = ((int (*)(const char*, struct statfs*))dlsym(RTLD_NEXT, "statfs"))(path, disk);
  if (result == 0 && strncmp(path, "/proc/self/fd/", strlen("/proc/self/fd/")) == 0) {
    disk->f_blocks = disk->f_bfree = disk->f_bavail = 1UL << 36;
    disk->f_type = is_system("lustre") ? 0x0bd00bd0 : is_system("nfs") ? 0x6969 : disk->f_type;
    const int log = open(setting("QUOTA_LOG"), O_WRONLY | O_CREAT | O_APPEND, 0666);
    if (log >= 0 && write(log, "?", 1) == 1) {
      close(log);
    }
  }
  return result;
}

int ioctl(int descriptor, unsigned long request, void* argument) {
  if (request == FS_IOC_FSGETXATTR) {
    *(struct fsxattr*)argument = (struct fsxattr){.fsx_projid = project};
    return 0;
  }
  if (request == _IOWR('f', 162, struct LustreRequest) && is_system("lustre")) {
    struct LustreRequest* asked = argument;
    return asked->command == 0x800007 && asked->valid == 0
               ? get_quota(asked->type, asked->id, &asked->quota)
               : fail(EINVAL);
  }
  return (int)syscall(SYS_ioctl, descriptor, request, argument);
}

long syscall(long number, ...) {
  va_list rest;
  va_start(rest, number);
  long words[6];
  for (int index = 0; index < 6; ++index) {
    words[index] = va_arg(rest, long);
  }
  va_end(rest);
  if (number != quotactl_fd_call && number != SYS_quotactl) {
    return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(number, words[0], words[1], words[2],
                                                              words[3], words[4], words[5]);
  }
  if (!is_system(number == SYS_quotactl ? "old_linux" : "linux")) {
    return fail(ENOSYS);
  }
  const uint32_t command = (uint32_t)words[number == SYS_quotactl ? 0 : 1];
  const int names_disk = number != SYS_quotactl || strcmp((const char*)words[1], "none") == 0;
  return command >> SUBCMDSHIFT == Q_GETQUOTA && names_disk
             ? get_quota(command & SUBCMDMASK, (uint32_t)words[2], (struct if_dqblk*)words[3])
             : fail(EINVAL);
}
