#include "formats/symbols/debug_files.hpp"

#include <elfutils/libdwelf.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <sstream>
#include <string_view>

#include "formats/journal/system/environment.hpp"
#include "formats/journal/system/file.hpp"
#include "formats/symbols/build_id.hpp"
#include "formats/symbols/libdw.hpp"

namespace landfall::formats::symbols {
namespace {

namespace fs = std::filesystem;

constexpr const char* tree_name = ".build-id";

Detail detail_of(const GElf_Shdr& section, std::string_view name) {
  if (section.sh_type == SHT_NOBITS) {
    return Detail::nothing;
  }
  if (name == ".debug_info" || name == ".zdebug_info") {
    return Detail::lines;
  }
  return section.sh_type == SHT_SYMTAB   ? Detail::symbols
         : section.sh_type == SHT_DYNSYM ? Detail::exports
                                         : Detail::nothing;
}

/// The section holds a path, a zero and the build id.
std::string supplement_named_in(Elf_Scn* section) {
  const Elf_Data* data = LIBDW(elf_getdata)(section, nullptr);
  if (data == nullptr || data->d_buf == nullptr) {
    return "";
  }
  const std::string_view bytes(static_cast<const char*>(data->d_buf), data->d_size);
  return build_id_in_hex(bytes.substr(bytes.find('\0') + 1));
}

void read_sections(Elf* elf, DebugFile& file) {
  std::size_t names = 0;
  LIBDW(elf_getshdrstrndx)(elf, &names);
  for (Elf_Scn* section = nullptr; (section = LIBDW(elf_nextscn)(elf, section)) != nullptr;) {
    GElf_Shdr header{};
    LIBDW(gelf_getshdr)(section, &header);
    const char* text = LIBDW(elf_strptr)(elf, names, header.sh_name);
    const std::string_view name = text != nullptr ? text : "";
    file.detail = std::max(file.detail, detail_of(header, name));
    if (name == ".gnu_debugaltlink") {
      file.supplement = supplement_named_in(section);
    }
  }
}

/// The result has no build id unless the path is a readable ELF file.
DebugFile examine(const fs::path& path) {
  DebugFile found{.path = path};
  // Opening a pipe would wait for ever.
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) {
    return found;
  }
  try {
    const journal::File file = journal::File::open(path);
    const std::unique_ptr<Elf, decltype(&elf_end)> elf(
        LIBDW(elf_begin)(file.descriptor(), ELF_C_READ, nullptr), LIBDW(elf_end));
    const void* bytes = nullptr;
    if (const ssize_t size = elf ? LIBDW(dwelf_elf_gnu_build_id)(elf.get(), &bytes) : 0; size > 0) {
      found.build_id.assign(static_cast<const char*>(bytes), static_cast<std::size_t>(size));
      read_sections(elf.get(), found);
    }
  } catch (const journal::Error&) {
    // A search passes over what it may not read.
  }
  return found;
}

/// Where debuginfod's clients keep what they have fetched.
std::vector<fs::path> debuginfod_caches() {
  std::vector<fs::path> caches;
  for (const auto& [variable, below] : {std::pair("DEBUGINFOD_CACHE_PATH", ""),
                                        {"XDG_CACHE_HOME", "debuginfod_client"},
                                        {"HOME", ".cache/debuginfod_client"},
                                        {"HOME", ".debuginfod_client_cache"}}) {
    if (const fs::path folder = journal::variable(variable); !folder.empty()) {
      caches.push_back(folder / below);
    }
  }
  return caches;
}

}  // namespace

DebugFiles::DebugFiles() : build_id_trees_{fs::path("/usr/lib/debug") / tree_name} {
  LIBDW(elf_version)(EV_CURRENT);
  std::istringstream paths(journal::variable(debug_files_variable));
  for (std::string path; std::getline(paths, path, ':');) {
    if (!path.empty()) {
      add_path(path);
    }
  }
}

void DebugFiles::add_path(const fs::path& path) {
  const std::string start = "No names are taken from " + path.string() + ": ";
  if (access(path.c_str(), R_OK) != 0) {
    warnings_.push_back(start + std::strerror(errno) + '.');
  } else if (std::error_code ignored; fs::is_directory(path, ignored)) {
    add_folder(path);
  } else if (const DebugFile file = examine(path); file.build_id.empty()) {
    warnings_.push_back(start + "it is not an ELF file with a build id.");
  } else {
    add_file(file);
  }
}

void DebugFiles::add_folder(const fs::path& folder) {
  if (folder.filename() == tree_name) {
    build_id_trees_.push_back(folder);
    return;
  }
  std::error_code error;
  std::vector<fs::directory_entry> entries;
  for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator();
       entry.increment(error)) {
    entries.push_back(*entry);
  }
  std::sort(entries.begin(), entries.end());
  for (const fs::directory_entry& entry : entries) {
    if (!entry.is_directory(error)) {
      add_file(examine(entry));
    } else if (!entry.is_symlink(error) || entry.path().filename() == tree_name) {
      add_folder(entry);  // Other symbolic links are not followed, since they may form a cycle.
    }
  }
}

void DebugFiles::add_file(const DebugFile& file) {
  if (!file.build_id.empty()) {
    by_build_id_.emplace(build_id_in_hex(file.build_id), file);
    const fs::path name = file.path.filename();
    DebugFile& namesake = by_name_[name.extension() == ".debug" ? name.stem() : name];
    if (namesake.path.empty() || file.detail > namesake.detail) {
      namesake = file;
    }
  }
}

DebugFile DebugFiles::find(const std::string& build_id, const fs::path& ran_from) const {
  DebugFile best;
  if (!is_hex_build_id(build_id)) {
    return best;
  }
  const auto consider = [&](const DebugFile& file) {
    if (file.detail > best.detail && build_id_in_hex(file.build_id) == build_id) {
      best = file;
    }
  };
  for (auto [entry, end] = by_build_id_.equal_range(build_id); entry != end; ++entry) {
    consider(entry->second);
  }
  for (const fs::path& tree : build_id_trees_) {
    for (const char* ending : {".debug", ""}) {
      consider(examine(tree / build_id.substr(0, 2) / (build_id.substr(2) + ending)));
    }
  }
  for (const fs::path& cache : debuginfod_caches()) {
    for (const char* name : {"debuginfo", "executable"}) {
      consider(examine(cache / build_id / name));
    }
  }
  consider(examine(ran_from));
  return best;
}

std::string DebugFiles::explain_miss(const std::string& build_id, const fs::path& module) const {
  const auto namesake = by_name_.find(module.filename());
  if (namesake == by_name_.end()) {
    return "";
  }
  const DebugFile& file = namesake->second;
  const std::string found = build_id_in_hex(file.build_id);
  const std::string cause =
      build_id.empty() ? "the trace has no build id for the " + module.filename().string() +
                             " that ran, so it cannot be shown to be the same build."
      : found != build_id
          ? "its build id is " + found + ", and the code that ran has " + build_id + '.'
          : "it has no symbols, so it is stripped too or cut short.";
  return "No names are taken from " + file.path.string() + ": " + cause;
}

}  // namespace landfall::formats::symbols
