#include "query/heap.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>

namespace landfall::query {
namespace {

/// A small trace is quicker and smaller with small pages.
constexpr std::size_t least_for_huge_pages = 64 << 20;
constexpr std::size_t least_counted = 4 << 10;
constexpr std::size_t huge_page = 2 << 20;
/// The heap grows in steps of this size, so that huge pages can be requested before it is touched.
/// It is also the size of glibc's largest heap for other threads, which are padded only when they
/// are made.
constexpr int heap_step = 64 << 20;

bool is_tuned = false;
std::atomic<std::size_t> allocated = 0;

/// Many systems give huge pages only to memory that asks for them.
void ask_for_huge_pages(void* block, std::size_t size) {
  thread_local std::uintptr_t asked_from = 0;
  thread_local std::uintptr_t asked_until = 0;
  const auto start = reinterpret_cast<std::uintptr_t>(block);
  if (start < asked_from || start + size > asked_until || size >= huge_page) {
    asked_from = start / huge_page * huge_page;
    asked_until = (start + size) / huge_page * huge_page + 2 * huge_page;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    madvise(reinterpret_cast<void*>(asked_from), asked_until - asked_from, MADV_HUGEPAGE);
  }
}

void note_allocation(void* block, std::size_t size) {
  if (allocated.load(std::memory_order_relaxed) >= least_for_huge_pages) {
    ask_for_huge_pages(block, size);
  } else if ((allocated += size) >= least_for_huge_pages) {
    mallopt(M_TOP_PAD, heap_step);
    mallopt(M_MMAP_THRESHOLD, heap_step / 2 - 1);
    mallopt(M_TRIM_THRESHOLD, 2 * heap_step);
  }
}

}  // namespace

void tune_heap() {
  is_tuned = true;
}

}  // namespace landfall::query

void* operator new(std::size_t size) {
  void* const block = std::malloc(size > 0 ? size : 1);
  if (block == nullptr) {
    throw std::bad_alloc();
  }
  if (size >= landfall::query::least_counted && landfall::query::is_tuned) {
    landfall::query::note_allocation(block, size);
  }
  return block;
}

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(size > 0 ? size : 1);
}

void operator delete(void* block) noexcept {
  std::free(block);
}
void operator delete(void* block, std::size_t /*size*/) noexcept {
  std::free(block);
}
