#include "tracer/stacks/module_files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>

namespace landfall::tracer {
namespace {

namespace journal = formats::journal;

/// Whether a module without a build id was unloaded. A later one can have its file's inode.
constinit std::atomic<bool> may_reuse_inodes = false;

/// A line of /proc/self/maps.
struct FileMapping {
  std::string addresses;  ///< As /proc/self/map_files names them.
  std::uint64_t inode = 0;
  std::string path;
  bool is_removed = false;
};

/// The mapping that begins the module; nothing if that is not of a file.
std::optional<FileMapping> first_mapping(const LoadedModule& module) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    char* dash = nullptr;
    const std::uintptr_t begin = std::strtoull(line.c_str(), &dash, 16);
    const std::uintptr_t end = std::strtoull(dash + 1, nullptr, 16);
    if (module.begin < begin || module.begin >= end) {
      continue;
    }
    FileMapping mapping;
    std::string skipped;
    std::istringstream fields(line);
    fields >> skipped >> skipped >> skipped >> skipped >> mapping.inode >> std::ws;
    std::getline(fields, mapping.path);
    constexpr std::string_view mark = " (deleted)";
    mapping.is_removed = mapping.path.ends_with(mark);
    mapping.path.resize(mapping.path.size() - (mapping.is_removed ? mark.size() : 0));
    std::ostringstream addresses;
    addresses << std::hex << begin << '-' << end;
    mapping.addresses = addresses.str();
    return mapping.inode != 0 ? std::optional(mapping) : std::nullopt;
  }
  return std::nullopt;
}

std::string name_by_loader(const LoadedModule& module) {
  std::error_code error;
  const std::string real = module.path.empty()
                               ? std::filesystem::read_symlink("/proc/self/exe", error)
                               : std::filesystem::canonical(module.path, error);
  return error ? module.path : real;
}

/// A name that leads to the mapped file even after it is removed. A library's needs privileges.
std::string link_to(const LoadedModule& module, const FileMapping& mapping) {
  // A program that was started through the loader is not the process's executable.
  const bool is_executable =
      module.path.empty() && name_by_loader(module).starts_with(mapping.path);
  return is_executable ? "/proc/self/exe" : "/proc/self/map_files/" + mapping.addresses;
}

/// Copies the whole file through a second mapping, which is made from the module's first page. That
/// page stays mapped where it was, and is read from the file again. Needs Linux 5.13.
int copy_mapped_file(const LoadedModule& module) {
  const auto first = std::ranges::find(module.segments, PT_LOAD, &ElfW(Phdr)::p_type);
  // A page that has been written to, as code can be by a debugger, would lose its changes.
  if (first == module.segments.end() || first->p_offset != 0 || first->p_flags != PF_R) {
    return -1;
  }
  constexpr int dont_unmap = 4;  // Older C libraries lack MREMAP_DONTUNMAP.
  auto length = static_cast<std::size_t>(getpagesize());
  // A raw system call, since MPI's memory hooks would think that the page was released.
  long view = syscall(SYS_mremap, module.begin, length, length, MREMAP_MAYMOVE | dont_unmap, 0L);
  if (view == -1) {
    return -1;
  }
  const int copy = memfd_create("landfall", MFD_CLOEXEC);
  // A write from beyond the file's end falls short, where reading would raise SIGBUS.
  for (std::size_t done = 0; copy >= 0;) {
    const ssize_t written =
        ::write(copy, reinterpret_cast<const char*>(view) + done, length - done);
    if (written <= 0) {
      break;
    }
    done += static_cast<std::size_t>(written);
    if (done == length) {
      const long longer = syscall(SYS_mremap, view, length, 2 * length, MREMAP_MAYMOVE);
      if (longer == -1) {
        break;
      }
      view = longer;
      length *= 2;
    }
  }
  syscall(SYS_munmap, view, length);
  return copy;
}

int open_file_of(const LoadedModule& module, const FileMapping& mapping) {
  const std::string name = mapping.is_removed ? link_to(module, mapping) : mapping.path;
  const int descriptor = ::open(name.c_str(), O_RDONLY | O_CLOEXEC);
  return descriptor >= 0 ? descriptor : copy_mapped_file(module);
}

}  // namespace

journal::Module file_of_loaded(const LoadedModule& module) {
  std::optional<FileMapping> mapping = first_mapping(module);
  if (!mapping) {
    return journal::Module::at(name_by_loader(module), module.build_id);
  }
  journal::Module file = journal::Module::at(mapping->path, module.build_id);
  if (file.inode != mapping->inode) {
    // Some file systems show two inode numbers for one file, so check again whether it was removed
    // or renamed.
    mapping = first_mapping(module).value_or(*mapping);
    if (mapping->is_removed || mapping->path != file.path) {
      file = journal::Module::at(link_to(module, *mapping), module.build_id);
      file.path = mapping->path;
    }
    file.inode = mapping->inode;
  }
  return file;
}

journal::Module file_of_unloaded(const LoadedModule& module) {
  return {.path = name_by_loader(module), .build_id = module.build_id};
}

void note_unloading(const LoadedModule& module) {
  if (module.build_id.empty()) {
    may_reuse_inodes = true;
  }
}

int open_mapped_file(const journal::Module& wanted) {
  for (const LoadedModule& module : loaded_modules()) {
    const std::optional<FileMapping> mapping =
        module.build_id == wanted.build_id ? first_mapping(module) : std::nullopt;
    // A file that has changed under the same name and inode was overwritten, and so was its
    // mapping.
    if (!mapping ||
        (wanted.build_id.empty() && (mapping->inode != wanted.inode ||
                                     (mapping->path == wanted.path && !mapping->is_removed)))) {
      continue;
    }
    const int descriptor = open_file_of(module, *mapping);
    if (descriptor < 0 || !wanted.build_id.empty() || !may_reuse_inodes ||
        wanted.has_size_and_date_of(descriptor)) {
      return descriptor;
    }
    close(descriptor);
  }
  return -1;
}

}  // namespace landfall::tracer
