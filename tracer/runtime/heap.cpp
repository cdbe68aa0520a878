#include "tracer/runtime/heap.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory_resource>
#include <mutex>
#include <new>
#include <optional>

#include "tracer/preload/own_work.hpp"
#include "tracer/this_thread.hpp"

namespace landfall::tracer {
namespace {

/// Lies just before each block.
struct alignas(std::max_align_t) BlockHeader {
  std::size_t bytes;  ///< With the header and its padding.
  std::uint32_t alignment;
  bool is_pooled;
};

/// Maps pages by a raw system call. UCX hooks the C library's mmap, and holds a lock there that
/// MPI_Finalize takes too.
class Pages final : public std::pmr::memory_resource {
  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    const long pages = syscall(SYS_mmap, nullptr, bytes, long{PROT_READ | PROT_WRITE},
                               long{MAP_PRIVATE | MAP_ANONYMOUS}, -1L, 0L);
    return pages != -1 ? reinterpret_cast<void*>(pages) : throw std::bad_alloc();
  }

  void do_deallocate(void* pages, std::size_t bytes, std::size_t /*alignment*/) override {
    syscall(SYS_munmap, pages, bytes);
  }

  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

struct Pool {
  Pages pages;
  std::pmr::unsynchronized_pool_resource blocks{{.largest_required_pool_block = 32 << 10}, &pages};
  std::mutex mutex;
};

Pool& the_pool() {
  // Never destroyed, since blocks are freed until the process ends.
  alignas(Pool) static std::byte storage[sizeof(Pool)];
  static Pool& pool = *new (storage) Pool;
  return pool;
}

/// Where a signal handler finds this set, it allocates with malloc and frees nothing into the pool.
[[gnu::tls_model("initial-exec")]] constinit thread_local volatile bool is_in_pool = false;

template <class Use>
auto use_pool(Use use) {
  std::optional<OwnWork> own;  // The pool sizes its chunks in floating point.
  if (!this_thread.is_at_own_work) {
    own.emplace();
  }
  struct Inside {
    Inside() { is_in_pool = true; }
    ~Inside() { is_in_pool = false; }
  } const inside;
  Pool& pool = the_pool();
  const std::lock_guard lock(pool.mutex);
  return use(pool.blocks);
}

void* allocate(std::size_t wanted, std::size_t wanted_alignment) {
  const std::size_t alignment = std::max(wanted_alignment, sizeof(BlockHeader));
  const std::size_t bytes = (wanted / alignment + (wanted % alignment != 0 ? 2 : 1)) * alignment;
  if (bytes < wanted) {
    throw std::bad_alloc();
  }
  const bool is_pooled = uses_own_heap.load(std::memory_order_relaxed) && !is_in_pool;
  void* start = is_pooled ? use_pool([&](auto& pool) { return pool.allocate(bytes, alignment); })
                          : std::aligned_alloc(alignment, bytes);
  if (start == nullptr) {
    throw std::bad_alloc();
  }
  auto* block = reinterpret_cast<BlockHeader*>(static_cast<std::byte*>(start) + alignment);
  block[-1] = {bytes, static_cast<std::uint32_t>(alignment), is_pooled};
  return block;
}

void release(void* block) {
  if (block == nullptr) {
    return;
  }
  const BlockHeader header = static_cast<const BlockHeader*>(block)[-1];
  void* start = static_cast<std::byte*>(block) - header.alignment;
  if (!header.is_pooled) {
    std::free(start);
  } else if (!is_in_pool) {
    use_pool([&](auto& pool) { pool.deallocate(start, header.bytes, header.alignment); });
  }
}

}  // namespace
}  // namespace landfall::tracer

// The standard library's other forms call these. None is exported, so the program keeps its own.
void* operator new(std::size_t bytes) {
  return landfall::tracer::allocate(bytes, 1);
}

void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return landfall::tracer::allocate(bytes, static_cast<std::size_t>(alignment));
}

void operator delete(void* block) noexcept {
  landfall::tracer::release(block);
}

void operator delete(void* block, std::size_t /*bytes*/) noexcept {
  landfall::tracer::release(block);
}

void operator delete(void* block, std::align_val_t /*alignment*/) noexcept {
  landfall::tracer::release(block);
}
