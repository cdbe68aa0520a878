#include "tracer/preload/dynamic_tables.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace landfall::tracer {
namespace {

std::uintptr_t page_of(std::uintptr_t address) {
  return address & ~(static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE)) - 1);
}

/// The header of DT_GNU_HASH. It is followed by a Bloom filter, each bucket's first symbol, and
/// each symbol's hash, whose lowest bit marks the last of a bucket.
struct GnuHashTable {
  std::span<const std::uint32_t> first_symbols() const {
    const auto* filter = reinterpret_cast<const ElfW(Addr)*>(this + 1);
    return {reinterpret_cast<const std::uint32_t*>(filter + filter_words), buckets};
  }

  std::uint32_t hash_of(std::uint32_t symbol) const {
    return (first_symbols().data() + buckets)[symbol - first_symbol];
  }

  std::uint32_t count_symbols() const {
    std::uint32_t last = buckets > 0 ? std::ranges::max(first_symbols()) : STN_UNDEF;
    if (last == STN_UNDEF) {
      return first_symbol;
    }
    while ((hash_of(last) & 1) == 0) {
      ++last;
    }
    return last + 1;
  }

  std::uint32_t buckets;
  std::uint32_t first_symbol;
  std::uint32_t filter_words;
  std::uint32_t filter_shift;
};

}  // namespace

DynamicTables::DynamicTables(const LoadedModule& module) : module_(module) {
  for (const auto& segment : module.segments) {
    if (segment.p_type == PT_DYNAMIC) {
      entries_ = reinterpret_cast<const ElfW(Dyn)*>(module.bias + segment.p_vaddr);
    }
  }
  symbols_ = table<Symbol>(DT_SYMTAB);
  names_ = table<const char>(DT_STRTAB);
}

std::uintptr_t DynamicTables::value_of(ElfW(Sxword) tag) const {
  for (const auto* entry = entries_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) {
      return entry->d_un.d_val;
    }
  }
  return 0;
}

template <class T>
T* DynamicTables::table(ElfW(Sxword) tag) const {
  const std::uintptr_t value = value_of(tag);
  // The loader has added the bias, unless the entries are read-only.
  return reinterpret_cast<T*>(value == 0 || module_.contains(value) ? value : module_.bias + value);
}

std::span<DynamicTables::Symbol> DynamicTables::symbols() const {
  if (const auto* hash = table<const Elf_Symndx>(DT_HASH)) {
    return {symbols_, hash[1]};
  }
  const auto* head = table<const GnuHashTable>(DT_GNU_HASH);
  return {symbols_, head != nullptr ? head->count_symbols() : 0};
}

std::string_view DynamicTables::name_of(const Symbol& symbol) const {
  return names_ + symbol.st_name;
}

const DynamicTables::Symbol* DynamicTables::definition_of(std::string_view name) const {
  const auto is_definition = [&](const Symbol& symbol) {
    return symbol.st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) != STB_LOCAL &&
           name_of(symbol) == name;
  };
  const auto* head = table<const GnuHashTable>(DT_GNU_HASH);
  if (head == nullptr || head->buckets == 0) {
    const auto found = std::ranges::find_if(symbols(), is_definition);
    return found != symbols().end() ? &*found : nullptr;
  }
  std::uint32_t hash = 5381;
  for (const char letter : name) {
    hash = hash * 33 + static_cast<unsigned char>(letter);
  }
  for (std::uint32_t index = head->first_symbols()[hash % head->buckets]; index != STN_UNDEF;
       ++index) {
    const std::uint32_t entry = head->hash_of(index);
    if ((entry | 1) == (hash | 1) && is_definition(symbols_[index])) {
      return &symbols_[index];
    }
    if ((entry & 1) != 0) {
      break;
    }
  }
  return nullptr;
}

void DynamicTables::for_each_use(
    const std::function<void(const Symbol&, std::uintptr_t& place)>& visit) const {
  using Relocation = ElfW(Rela);
  const auto visit_table = [&](ElfW(Sxword) start, ElfW(Sxword) size) {
    for (const Relocation& relocation :
         std::span(table<const Relocation>(start), value_of(size) / sizeof(Relocation))) {
      const std::uintptr_t place = module_.bias + relocation.r_offset;
      const auto symbol = ELF64_R_SYM(relocation.r_info);
      if (symbol != STN_UNDEF && place % alignof(std::uintptr_t) == 0) {
        visit(symbols_[symbol], *reinterpret_cast<std::uintptr_t*>(place));
      }
    }
  };
  visit_table(DT_RELA, DT_RELASZ);
  if (value_of(DT_PLTREL) == DT_RELA) {
    visit_table(DT_JMPREL, DT_PLTRELSZ);
  }
}

int DynamicTables::protection_at(std::uintptr_t address) const {
  int protection = PROT_READ;
  for (const auto& segment : module_.segments) {
    const std::uintptr_t begin = module_.bias + segment.p_vaddr;
    const std::uintptr_t end = begin + segment.p_memsz;
    // The loader makes a page read-only if the page ends within the RELRO segment.
    if (segment.p_type == PT_GNU_RELRO && page_of(begin) <= address && address < page_of(end)) {
      return PROT_READ;
    }
    if (segment.p_type == PT_LOAD && begin <= address && address < end) {
      protection |= ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
                    ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
    }
  }
  return protection;
}

void DynamicTables::while_writable(std::span<const std::byte> bytes,
                                   const std::function<void()>& change) const {
  const auto address = reinterpret_cast<std::uintptr_t>(bytes.data());
  auto* pages = reinterpret_cast<void*>(page_of(address));
  const std::size_t length = address + bytes.size() - page_of(address);
  const int protection = protection_at(address);
  if (mprotect(pages, length, protection | PROT_WRITE) == 0) {
    change();
    mprotect(pages, length, protection);
  }
}

}  // namespace landfall::tracer
