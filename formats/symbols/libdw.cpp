#include "formats/symbols/libdw.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <vector>

/// zlib's function, which is loaded as a dependency of libdw.
extern "C" unsigned long crc32(unsigned long crc, const char* bytes, unsigned size);

namespace landfall::formats::symbols {
namespace {

namespace fs = std::filesystem;

bool has_checksum(const fs::path& path, GElf_Word expected) {
  std::ifstream file(path, std::ios::binary);
  if (!file || LIBDW(crc32) == nullptr) {
    return false;
  }
  std::vector<char> block(std::size_t{1} << 16);
  unsigned long crc = 0;
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    crc = LIBDW(crc32)(crc, block.data(), static_cast<unsigned>(file.gcount()));
  }
  return crc == expected;
}

/// Looks where gdb does. libdw's standard search would go on to download the file.
int find_debug_file(Dwfl_Module* module, void** data, const char* name, Dwarf_Addr base,
                    const char* path, const char* link, GElf_Word checksum, char** found) {
  const int by_build_id =
      LIBDW(dwfl_build_id_find_debuginfo)(module, data, name, base, path, link, checksum, found);
  if (by_build_id >= 0 || path == nullptr || link == nullptr || checksum == 0) {
    return by_build_id;
  }
  const fs::path folder = fs::path(path).parent_path();
  for (const fs::path& place :
       {folder, folder / ".debug", "/usr/lib/debug" / folder.relative_path()}) {
    if (has_checksum(place / link, checksum)) {
      return open((place / link).c_str(), O_RDONLY | O_CLOEXEC);
    }
  }
  return -1;
}

Dwfl* begin_session() {
  static const Dwfl_Callbacks callbacks{nullptr, find_debug_file,
                                        LIBDW(dwfl_offline_section_address), nullptr};
  return LIBDW(dwfl_begin)(&callbacks);
}

std::string build_id_of(Dwfl_Module* module) {
  const unsigned char* bytes = nullptr;
  GElf_Addr address = 0;
  const int size = LIBDW(dwfl_module_build_id)(module, &bytes, &address);
  return size > 0 ? std::string(bytes, bytes + size) : "";
}

}  // namespace

void* libdw() {
  static void* const library = [] {
    // An install has its own copy, with the libraries that it needs: see cmake/bundling.cmake.
    void* bundled = dlopen("bundled-libdw.so", RTLD_NOW | RTLD_LOCAL);
    return bundled != nullptr ? bundled : dlopen("libdw.so.1", RTLD_NOW | RTLD_LOCAL);
  }();
  return library;
}

ModuleFile::ModuleFile(const journal::Module& module, const journal::OpenMapped& open_mapped,
                       const fs::path& supplement)
    : supplement_(nullptr, LIBDW(dwarf_end)), session_(nullptr, LIBDW(dwfl_end)) {
  std::error_code ignored;
  if (fs::is_regular_file(module.path, ignored)) {
    const int descriptor = open(module.path.c_str(), O_RDONLY | O_CLOEXEC);
    if (!module.build_id.empty() || module.has_size_and_date_of(descriptor)) {
      report(module, descriptor);
    } else if (descriptor >= 0) {
      close(descriptor);
    }
  }
  if (module_ == nullptr && module.is_file()) {
    report(module, open_mapped(module));
  }
  if (module_ != nullptr && !supplement.empty()) {
    add_supplement(supplement);
  }
}

void ModuleFile::add_supplement(const fs::path& path) {
  supplement_file_ = journal::File::open(path);
  supplement_.reset(LIBDW(dwarf_begin)(supplement_file_.descriptor(), DWARF_C_READ));
  Dwarf_Addr bias = 0;
  if (Dwarf* main = LIBDW(dwfl_module_getdwarf)(module_, &bias); main != nullptr && supplement_) {
    LIBDW(dwarf_setalt)(main, supplement_.get());
  }
}

void ModuleFile::report(const journal::Module& module, int descriptor) {
  if (descriptor < 0) {
    return;
  }
  session_.reset(begin_session());
  module_ = LIBDW(dwfl_report_elf)(session_.get(), "", module.path.c_str(), descriptor, 0, true);
  LIBDW(dwfl_report_end)(session_.get(), nullptr, nullptr);
  if (module_ == nullptr) {
    close(descriptor);
  } else if (!module.build_id.empty() && build_id_of(module_) != module.build_id) {
    module_ = nullptr;
  }
}

}  // namespace landfall::formats::symbols
