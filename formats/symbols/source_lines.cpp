#include "formats/symbols/source_lines.hpp"

#include <dwarf.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "formats/symbols/demangled.hpp"
#include "formats/symbols/libdw.hpp"

namespace landfall::formats::symbols {
namespace {

/// "LAMMPS_NS::Comm::forward", without the parameters that would make it a screen wide.
std::string readable(const char* symbol) {
  std::string name(symbol != nullptr ? symbol : "");
  name.erase(std::min(name.find('@'), name.size()));
  if (!name.starts_with("_Z")) {
    return name;
  }
  name = demangled(name);
  int depth = 0;
  for (std::size_t index = name.rfind(')'); index != std::string::npos; --index) {
    depth += name[index] == ')' ? 1 : name[index] == '(' ? -1 : 0;
    if (depth == 0) {
      return name.substr(0, index);
    }
  }
  return name;
}

/// Maps address ranges to values. libdw's own searches read a whole table for each address, and
/// miss Clang's units and Fortran's module procedures.
template <class T>
class AddressMap {
 public:
  /// Of those that begin together, the last one added is found.
  void add(Dwarf_Addr begin, Dwarf_Addr end, const T& value) {
    if (begin != 0 && begin < end) {  // Code that the linker has dropped is left at zero.
      ranges_.push_back({begin, end, value});
    }
  }

  void add(Dwarf_Die die, const T& value) {
    Dwarf_Addr base = 0;
    Dwarf_Addr begin = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t next = 0;
         (next = LIBDW(dwarf_ranges)(&die, next, &base, &begin, &end)) > 0;) {
      add(begin, end, value);
    }
  }

  /// After the last `add`.
  void sort() { std::ranges::stable_sort(ranges_, {}, &Range::begin); }

  const T* find(Dwarf_Addr address) const {
    const auto next = std::ranges::upper_bound(ranges_, address, {}, &Range::begin);
    return next != ranges_.begin() && address < next[-1].end ? &next[-1].value : nullptr;
  }

 private:
  struct Range {
    Dwarf_Addr begin = 0;
    Dwarf_Addr end = 0;
    T value;
  };

  std::vector<Range> ranges_;
};

constexpr std::size_t preferences = 5;

/// Of a function's names, the first with the highest preference is shown. So the C library's
/// `lseek` wins over `__lseek` and the obsolete `llseek@GLIBC_2.2.5`, although only those are
/// global.
std::size_t preference_for(std::string_view name, int binding) {
  if (binding == STB_LOCAL) {
    return 0;
  }
  const bool is_obsolete = name.find('@') != name.find("@@");
  const bool is_public = !name.starts_with('_') && !is_obsolete;
  return (is_public ? 3 : 1) + (binding == STB_WEAK ? 0 : 1);
}

template <class Visit>
void for_each_child(Dwarf_Die parent, Visit visit) {
  Dwarf_Die child;
  for (int end = LIBDW(dwarf_child)(&parent, &child); end == 0;
       end = LIBDW(dwarf_siblingof)(&child, &child)) {
    visit(child);
  }
}

const char* text_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  return LIBDW(dwarf_formstring)(LIBDW(dwarf_attr_integrate)(&die, name, &attribute));
}

std::optional<Dwarf_Word> number_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  return LIBDW(dwarf_formudata)(LIBDW(dwarf_attr)(&die, name, &attribute), &number) == 0
             ? std::optional(number)
             : std::nullopt;
}

std::string name_of(Dwarf_Die function) {
  const char* linkage_name = text_of(function, DW_AT_linkage_name);
  const bool is_cxx = linkage_name != nullptr && std::string_view(linkage_name).starts_with("_Z");
  return readable(is_cxx ? linkage_name : text_of(function, DW_AT_name));
}

void find_functions(Dwarf_Die scope, AddressMap<Dwarf_Die>& functions) {
  for_each_child(scope, [&](Dwarf_Die child) {
    if (LIBDW(dwarf_tag)(&child) == DW_TAG_subprogram) {
      functions.add(child, child);
    }
    find_functions(child, functions);
  });
}

/// Appends the inlined calls in `scope` that hold `address`, from the outermost inwards.
void find_inlined(Dwarf_Die scope, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
  bool is_found = false;
  for_each_child(scope, [&](Dwarf_Die child) {
    const int tag = LIBDW(dwarf_tag)(&child);
    if (!is_found && tag != DW_TAG_subprogram && LIBDW(dwarf_haspc)(&child, address) > 0) {
      is_found = true;
      if (tag == DW_TAG_inlined_subroutine) {
        calls.push_back(child);
      }
      find_inlined(child, address, calls);
    }
  });
}

/// One source file's debug information.
class Unit {
 public:
  explicit Unit(Dwarf_Die die) : die_(die) {}

  std::vector<SourceLine> at(Dwarf_Addr address) {
    std::vector<Dwarf_Die> nested;
    if (const Dwarf_Die* function = functions().find(address)) {
      nested.push_back(*function);
      find_inlined(*function, address, nested);
    }
    std::vector<SourceLine> lines(std::max<std::size_t>(nested.size(), 1));
    for (std::size_t index = 0; index < nested.size(); ++index) {
      lines[index].function = name_of(nested[index]);
      if (index > 0) {
        set_place(lines[index - 1], file_at(number_of(nested[index], DW_AT_call_file)),
                  number_of(nested[index], DW_AT_call_line).value_or(0));
      }
    }
    Dwarf_Line* line = LIBDW(dwarf_getsrc_die)(&die_, address);
    if (int number = 0; LIBDW(dwarf_lineno)(line, &number) == 0) {
      set_place(lines.back(), LIBDW(dwarf_linesrc)(line, nullptr, nullptr),
                static_cast<Dwarf_Word>(number));
    }
    return lines;
  }

 private:
  const AddressMap<Dwarf_Die>& functions() {
    if (!functions_) {
      // With -gsplit-dwarf, the functions are in a file of their own.
      std::uint8_t type = 0;
      Dwarf_Die split{};
      LIBDW(dwarf_cu_info)(die_.cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr);
      find_functions(type == DW_UT_skeleton && split.cu != nullptr ? split : die_,
                     functions_.emplace());
      functions_->sort();
    }
    return *functions_;
  }

  const char* file_at(std::optional<Dwarf_Word> index) {
    Dwarf_Files* files = nullptr;
    return index && LIBDW(dwarf_getsrcfiles)(&die_, &files, nullptr) == 0
               ? LIBDW(dwarf_filesrc)(files, *index, nullptr, nullptr)
               : nullptr;
  }

  void set_place(SourceLine& place, const char* file, Dwarf_Word line) const {
    if (file != nullptr && line != 0) {
      const char* folder = text_of(die_, DW_AT_comp_dir);
      place.file =
          (std::filesystem::path(folder != nullptr ? folder : "") / file).lexically_normal();
      place.line = static_cast<std::uint32_t>(line);
    }
  }

  Dwarf_Die die_;
  std::optional<AddressMap<Dwarf_Die>> functions_;
};

}  // namespace

class SourceLines::Index {
 public:
  Index(const journal::Module& module, const journal::OpenMapped& open_mapped, Wanted wanted,
        const std::filesystem::path& supplement)
      : file_(module, open_mapped, supplement) {
    if (file_.get() != nullptr) {
      if (wanted == Wanted::lines) {
        find_units();
      }
      find_symbols();
    }
  }

  bool has_file() const { return file_.get() != nullptr; }
  bool has_units() const { return !units_.empty(); }

  std::vector<SourceLine> at(std::uint64_t offset) {
    const std::size_t* unit = unit_numbers_.find(offset - bias_);
    std::vector<SourceLine> lines =
        unit != nullptr ? units_[*unit].at(offset - bias_) : std::vector<SourceLine>(1);
    if (const char* const* symbol = symbols_.find(offset);
        symbol != nullptr && lines.front().function.empty()) {
      lines.front().function = readable(*symbol);
    }
    return lines;
  }

 private:
  void find_units() {
    for (Dwarf_Die* unit = nullptr;
         (unit = LIBDW(dwfl_module_nextcu)(file_.get(), unit, &bias_)) != nullptr;) {
      unit_numbers_.add(*unit, units_.size());
      units_.emplace_back(*unit);
    }
    unit_numbers_.sort();
  }

  /// A symbol covers only its own size, since in a stripped module the nearest one is often another
  /// function's.
  void find_symbols() {
    const int count = LIBDW(dwfl_module_getsymtab)(file_.get());
    struct Symbol {
      GElf_Addr begin;
      GElf_Addr end;
      const char* name;
    };
    std::array<std::vector<Symbol>, preferences> by_preference;
    for (int index = count - 1; index > 0; --index) {
      GElf_Sym symbol{};
      GElf_Addr address = 0;
      const char* name = LIBDW(dwfl_module_getsym_info)(file_.get(), index, &symbol, &address,
                                                        nullptr, nullptr, nullptr);
      const int type = GELF_ST_TYPE(symbol.st_info);
      if (name != nullptr && symbol.st_shndx != SHN_UNDEF && type != STT_TLS &&
          type != STT_OBJECT) {
        by_preference.at(preference_for(name, GELF_ST_BIND(symbol.st_info)))
            .push_back({address, address + symbol.st_size, name});
      }
    }
    for (const std::vector<Symbol>& symbols : by_preference) {
      for (const auto& [begin, end, name] : symbols) {
        symbols_.add(begin, end, name);
      }
    }
    symbols_.sort();
  }

  ModuleFile file_;
  Dwarf_Addr bias_ = 0;
  std::vector<Unit> units_;
  AddressMap<std::size_t> unit_numbers_;
  AddressMap<const char*> symbols_;
};

SourceLines::SourceLines(const journal::Module& module, const journal::OpenMapped& open_mapped,
                         Wanted wanted, const std::filesystem::path& supplement)
    : index_(libdw() != nullptr ? std::make_unique<Index>(module, open_mapped, wanted, supplement)
                                : nullptr) {}

SourceLines::~SourceLines() = default;

bool SourceLines::lacks_file() const {
  return index_ && !index_->has_file();
}

bool SourceLines::has_debug_information() const {
  return index_ && index_->has_units();
}

std::vector<SourceLine> SourceLines::at(std::uint64_t offset) {
  return index_ ? index_->at(offset) : std::vector<SourceLine>(1);
}

}  // namespace landfall::formats::symbols
