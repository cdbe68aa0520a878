// Interposes POSIX's file functions. CMakeLists.txt reads the list below, and exports them. Not
// recorded are mapped files, asynchronous I/O, bare system calls, lseek, fstat and fcntl.
//
// Each wrapper takes its arguments as raw machine words. Without a session, and inside MPI, it only
// passes them on and keeps Descriptors up to date. So the I/O under MPI-IO is not counted twice.
#include <dirent.h>

#include <cstdio>

#include "tracer/files/wrapper.hpp"

namespace landfall::tracer {
namespace {

using Result = CFunction::Word;
using Arguments = std::array<Result, 6>;

[[gnu::always_inline]] inline Result pass_on(CFunction& function, const Arguments& words) {
  return function.next()(words[0], words[1], words[2], words[3], words[4], words[5]);
}

/// The upper half of the register is undefined after a function that returns an int.
int as_int(Result word) {
  return static_cast<int>(word);
}

/// Where a function has its path among its arguments, and whether a folder comes before that.
struct PathArgument {
  std::size_t position = 0;
  bool follows_folder = false;
};

constexpr PathArgument first_word{0};
constexpr PathArgument after_folder{1, true};
// The stat functions of glibc before 2.33 take a version first.
constexpr PathArgument after_version{1};
constexpr PathArgument after_version_and_folder{2, true};

/// After a failure, the call is recorded only if errno shows that the kernel could read the path.
/// Otherwise the pointer may be invalid.
[[gnu::always_inline]] inline void record_call_on_path(Session& session, FileCall call,
                                                       PathArgument where, const Arguments& words,
                                                       bool has_failed) {
  call.path_exists = !has_failed || errno == EEXIST || errno == EACCES || errno == EISDIR;
  call.path = reinterpret_cast<const char*>(words[where.position]);
  call.folder = where.follows_folder ? as_int(words[where.position - 1]) : AT_FDCWD;
  if (call.path != nullptr && (call.path_exists || errno == ENOENT || errno == ENOTDIR)) {
    record_file_call(session, call);
  }
}

struct Transfers {
  static Result run(const char* name, CFunction& next, Caller caller, const Arguments& words) {
    return call_on_descriptor(name, caller, as_int(words[0]), [&] { return pass_on(next, words); });
  }
};

struct OnDescriptor {
  static Result run(const char* name, CFunction& next, Caller caller, const Arguments& words) {
    return call_on_descriptor(name, caller, as_int(words[0]),
                              [&] { return as_int(pass_on(next, words)); });
  }
};

/// Moves bytes from one descriptor to another, and counts as a read of no length and a write.
template <std::size_t From, std::size_t To>
struct Copies {
  static Result run(const char* name, CFunction& next, Caller caller, const Arguments& words) {
    const Result bytes =
        call_on_descriptor(name, caller, as_int(words[To]), [&] { return pass_on(next, words); });
    return bytes > 0
               ? call_on_descriptor("read", caller, as_int(words[From]), [&] { return bytes; })
               : bytes;
  }
};

template <PathArgument Path>
struct OnPath {
  static Result run(const char* name, CFunction& next, Caller caller, const Arguments& words) {
    Session* const session = session_for_file_call();
    if (session == nullptr) {
      return pass_on(next, words);
    }
    const Tick enter = now();
    const Result result = pass_on(next, words);
    record_call_on_path(*session, {name, caller, enter, now()}, Path, words, as_int(result) < 0);
    return result;
  }
};

int descriptor_of_stream(Result stream) {
  return stream != 0 ? reinterpret_cast<FILE*>(stream)->_fileno : -1;
}

int descriptor_of_folder(Result folder) {
  return folder != 0 ? dirfd(reinterpret_cast<DIR*>(folder)) : -1;
}

template <PathArgument Path, int (*descriptor_of)(Result) = as_int>
struct Opens {
  static Result run(const char* name, CFunction& next, Caller caller, const Arguments& words) {
    Session* const session = session_for_file_call();
    const Tick enter = session != nullptr ? now() : 0;
    const Result result = pass_on(next, words);
    const int descriptor = descriptor_of(result);
    Descriptors::set(descriptor, Descriptors::unknown);
    if (session != nullptr) {
      record_call_on_path(*session,
                          {name, caller, enter, now(), 0, Descriptors::unknown, descriptor}, Path,
                          words, descriptor < 0);
    }
    return result;
  }
};

struct Closes {
  static Result run(const char* /*name*/, CFunction& next, Caller caller, const Arguments& words) {
    return close_descriptor(caller, as_int(words[0]), [&] { return pass_on(next, words); });
  }
};

/// For dup2 and dup3, whose second argument then refers to another file.
struct Replaces {
  static Result run(const char* /*name*/, CFunction& next, Caller /*caller*/,
                    const Arguments& words) {
    const Result result = pass_on(next, words);
    Descriptors::set(as_int(words[1]), Descriptors::unknown);
    return result;
  }
};

struct ClosesMany {
  static Result run(const char* /*name*/, CFunction& next, Caller /*caller*/,
                    const Arguments& words) {
    const Result result = pass_on(next, words);
    if (records_file_calls.load(std::memory_order_relaxed)) {
      Descriptors::forget_all(static_cast<unsigned>(words[0]));
    }
    return result;
  }
};

}  // namespace

/// `symbol` is recorded as `name`, by `Body::run`.
#define LANDFALL_FILE_FUNCTION(symbol, name, ...)                                                 \
  LANDFALL_C_FUNCTION(symbol);                                                                    \
  [[gnu::visibility("default")]] Result exported_##symbol(Result, Result, Result, Result, Result, \
                                                          Result) asm(#symbol);                   \
  [[gnu::flatten]] Result exported_##symbol(Result a, Result b, Result c, Result d, Result e,     \
                                            Result f) {                                           \
    LANDFALL_FIND_CALLER(caller);                                                                 \
    return __VA_ARGS__::run(name, c_##symbol, caller, {a, b, c, d, e, f});                        \
  }

LANDFALL_FILE_FUNCTION(read, "read", Transfers)
LANDFALL_FILE_FUNCTION(__read_chk, "read", Transfers)
LANDFALL_FILE_FUNCTION(pread, "pread", Transfers)
LANDFALL_FILE_FUNCTION(pread64, "pread", Transfers)
LANDFALL_FILE_FUNCTION(__pread_chk, "pread", Transfers)
LANDFALL_FILE_FUNCTION(__pread64_chk, "pread", Transfers)
LANDFALL_FILE_FUNCTION(readv, "readv", Transfers)
LANDFALL_FILE_FUNCTION(preadv, "preadv", Transfers)
LANDFALL_FILE_FUNCTION(preadv64, "preadv", Transfers)
LANDFALL_FILE_FUNCTION(preadv2, "preadv", Transfers)
LANDFALL_FILE_FUNCTION(preadv64v2, "preadv", Transfers)
LANDFALL_FILE_FUNCTION(write, "write", Transfers)
LANDFALL_FILE_FUNCTION(pwrite, "pwrite", Transfers)
LANDFALL_FILE_FUNCTION(pwrite64, "pwrite", Transfers)
LANDFALL_FILE_FUNCTION(writev, "writev", Transfers)
LANDFALL_FILE_FUNCTION(pwritev, "pwritev", Transfers)
LANDFALL_FILE_FUNCTION(pwritev64, "pwritev", Transfers)
LANDFALL_FILE_FUNCTION(pwritev2, "pwritev", Transfers)
LANDFALL_FILE_FUNCTION(pwritev64v2, "pwritev", Transfers)
LANDFALL_FILE_FUNCTION(sendfile, "write", Copies<1, 0>)
LANDFALL_FILE_FUNCTION(sendfile64, "write", Copies<1, 0>)
LANDFALL_FILE_FUNCTION(copy_file_range, "write", Copies<0, 2>)
LANDFALL_FILE_FUNCTION(flock, "flock", OnDescriptor)
LANDFALL_FILE_FUNCTION(posix_fallocate, "posix_fallocate", OnDescriptor)
LANDFALL_FILE_FUNCTION(posix_fallocate64, "posix_fallocate", OnDescriptor)
LANDFALL_FILE_FUNCTION(fsync, "fsync", OnDescriptor)
LANDFALL_FILE_FUNCTION(fdatasync, "fdatasync", OnDescriptor)
LANDFALL_FILE_FUNCTION(ftruncate, "ftruncate", OnDescriptor)
LANDFALL_FILE_FUNCTION(ftruncate64, "ftruncate", OnDescriptor)
LANDFALL_FILE_FUNCTION(open, "open", Opens<first_word>)
LANDFALL_FILE_FUNCTION(open64, "open", Opens<first_word>)
LANDFALL_FILE_FUNCTION(__open_2, "open", Opens<first_word>)
LANDFALL_FILE_FUNCTION(__open64_2, "open", Opens<first_word>)
LANDFALL_FILE_FUNCTION(creat, "open", Opens<first_word>)
LANDFALL_FILE_FUNCTION(creat64, "open", Opens<first_word>)
LANDFALL_FILE_FUNCTION(openat, "openat", Opens<after_folder>)
LANDFALL_FILE_FUNCTION(openat64, "openat", Opens<after_folder>)
LANDFALL_FILE_FUNCTION(__openat_2, "openat", Opens<after_folder>)
LANDFALL_FILE_FUNCTION(__openat64_2, "openat", Opens<after_folder>)
LANDFALL_FILE_FUNCTION(fopen, "fopen", Opens<first_word, descriptor_of_stream>)
LANDFALL_FILE_FUNCTION(fopen64, "fopen", Opens<first_word, descriptor_of_stream>)
LANDFALL_FILE_FUNCTION(freopen, "fopen", Opens<first_word, descriptor_of_stream>)
LANDFALL_FILE_FUNCTION(freopen64, "fopen", Opens<first_word, descriptor_of_stream>)
LANDFALL_FILE_FUNCTION(opendir, "opendir", Opens<first_word, descriptor_of_folder>)
LANDFALL_FILE_FUNCTION(close, "close", Closes)
LANDFALL_FILE_FUNCTION(dup2, "", Replaces)
LANDFALL_FILE_FUNCTION(dup3, "", Replaces)
LANDFALL_FILE_FUNCTION(close_range, "", ClosesMany)
LANDFALL_FILE_FUNCTION(closefrom, "", ClosesMany)
LANDFALL_FILE_FUNCTION(stat, "stat", OnPath<first_word>)
LANDFALL_FILE_FUNCTION(stat64, "stat", OnPath<first_word>)
LANDFALL_FILE_FUNCTION(lstat, "stat", OnPath<first_word>)
LANDFALL_FILE_FUNCTION(lstat64, "stat", OnPath<first_word>)
LANDFALL_FILE_FUNCTION(__xstat, "stat", OnPath<after_version>)
LANDFALL_FILE_FUNCTION(__xstat64, "stat", OnPath<after_version>)
LANDFALL_FILE_FUNCTION(__lxstat, "stat", OnPath<after_version>)
LANDFALL_FILE_FUNCTION(__lxstat64, "stat", OnPath<after_version>)
LANDFALL_FILE_FUNCTION(fstatat, "stat", OnPath<after_folder>)
LANDFALL_FILE_FUNCTION(fstatat64, "stat", OnPath<after_folder>)
LANDFALL_FILE_FUNCTION(statx, "stat", OnPath<after_folder>)
LANDFALL_FILE_FUNCTION(__fxstatat, "stat", OnPath<after_version_and_folder>)
LANDFALL_FILE_FUNCTION(__fxstatat64, "stat", OnPath<after_version_and_folder>)
LANDFALL_FILE_FUNCTION(access, "access", OnPath<first_word>)
LANDFALL_FILE_FUNCTION(faccessat, "access", OnPath<after_folder>)
LANDFALL_FILE_FUNCTION(unlink, "unlink", OnPath<first_word>)
LANDFALL_FILE_FUNCTION(remove, "unlink", OnPath<first_word>)
LANDFALL_FILE_FUNCTION(unlinkat, "unlink", OnPath<after_folder>)
LANDFALL_FILE_FUNCTION(rename, "rename", OnPath<first_word>)
LANDFALL_FILE_FUNCTION(renameat, "rename", OnPath<after_folder>)
LANDFALL_FILE_FUNCTION(mkdir, "mkdir", OnPath<first_word>)

}  // namespace landfall::tracer
