#include "tracer/sampling/perf_ring.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <ctime>

namespace landfall::tracer {
namespace {

std::size_t page_size() {
  return static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

}  // namespace

void PerfRing::open_timer(std::int64_t period_ns, std::size_t bytes) {
  perf_event_attr attributes{};
  attributes.config = PERF_COUNT_SW_TASK_CLOCK;
  attributes.sample_period = static_cast<std::uint64_t>(period_ns);
  attributes.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME;
  open(attributes, bytes);
}

void PerfRing::open_switches(std::size_t bytes) {
  perf_event_attr attributes{};
  attributes.config = PERF_COUNT_SW_DUMMY;
  attributes.sample_type = PERF_SAMPLE_TIME;
  attributes.context_switch = 1;
  attributes.sample_id_all = 1;
  open(attributes, bytes);
}

void PerfRing::open(perf_event_attr attributes, std::size_t bytes) {
  close();
  attributes.size = sizeof attributes;
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.exclude_kernel = 1;  // An ordinary user may not look there.
  attributes.exclude_hv = 1;
  attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC;
  attributes.write_backward = 1;
  const auto descriptor =
      static_cast<int>(syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC));
  if (descriptor < 0) {
    throw Refusal{.error = errno};
  }
  // The kernel overwrites only a ring that is mapped read-only.
  void* mapping = mmap(nullptr, locked_bytes(bytes), PROT_READ, MAP_SHARED, descriptor, 0);
  const int error = errno;
  ::close(descriptor);
  if (mapping == MAP_FAILED) {
    throw Refusal{.is_of_memory = true, .error = error};
  }
  page_ = static_cast<perf_event_mmap_page*>(mapping);
  head_ = &page_->data_head;
  bytes_ = std::max(bytes, page_size());
  taken_ = 0;
  owner_ = getpid();
}

void PerfRing::close() {
  // A forked child does not inherit the mapping, and may have put another in its place.
  if (page_ != nullptr && owner_ == getpid()) {
    munmap(page_, locked_bytes(bytes_));
  }
  page_ = nullptr;
  head_ = &head_of_none;
  taken_ = 0;
}

std::size_t PerfRing::locked_bytes(std::size_t bytes) {
  return page_size() + std::max(bytes, page_size());
}

std::uint64_t PerfRing::word_at(std::uint64_t position) const {
  const char* data = reinterpret_cast<const char*>(page_) + page_->data_offset;
  return *reinterpret_cast<const volatile std::uint64_t*>(data + (position & (bytes_ - 1)));
}

bool PerfRing::take(std::uint64_t head, std::vector<Record>& records) {
  // The head runs downwards, so the newest record lies at it, and older ones follow.
  const std::uint64_t new_bytes = taken_ - head;
  taken_ = head;
  for (std::uint64_t offset = 0; offset < new_bytes;) {
    const std::uint64_t position = head + offset;
    const auto header = std::bit_cast<perf_event_header>(word_at(position));
    const Record record{
        header.type, header.misc, word_at(position + sizeof header),
        static_cast<std::int64_t>(word_at(position + std::uint64_t{header.size} / 8 * 8 - 8))};
    offset += header.size;
    // Records go on arriving meanwhile, so only now is it certain that this one was whole.
    if (header.size < sizeof header || head - this->head() + offset > bytes_) {
      return false;
    }
    if (record.type == PERF_RECORD_SAMPLE || record.type == PERF_RECORD_SWITCH) {
      records.push_back(record);
    }
  }
  return true;
}

}  // namespace landfall::tracer
