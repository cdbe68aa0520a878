#include "tracer/sampling/sample_ring.hpp"

#include <algorithm>
#include <cstring>

namespace landfall::tracer {

template <class Sample, class Stack, class Copy>
void SampleRing::for_each_part(Sample& sample, Stack& stack, Copy copy) {
  copy(&sample, sizeof sample);
  copy(&stack.native, offsetof(NativeStack, all));
  copy(stack.native.all.data(), stack.native.count * sizeof(Caller));
  copy(&stack.python_count, sizeof stack.python_count);
  copy(stack.python.data(), stack.python_count * sizeof(Python::SampledFrame));
}

void SampleRing::push(const RawSample& sample, const SampledStack& stack) {
  std::size_t end = pushed_.load(std::memory_order_relaxed);
  std::size_t needed = 0;
  for_each_part(sample, stack, [&](const void* /*part*/, std::size_t size) { needed += size; });
  if (end + needed - popped_ > bytes_.size()) {
    return;
  }
  for_each_part(sample, stack, [&](const void* part, std::size_t size) {
    const std::size_t at = end % bytes_.size();
    const std::size_t first = std::min(size, bytes_.size() - at);
    std::memcpy(&bytes_[at], part, first);
    std::memcpy(bytes_.data(), static_cast<const std::byte*>(part) + first, size - first);
    end += size;
  });
  pushed_ = end;
}

bool SampleRing::pop(RawSample& sample, SampledStack& stack) {
  std::size_t begin = popped_.load(std::memory_order_relaxed);
  if (begin == pushed_) {
    return false;
  }
  for_each_part(sample, stack, [&](void* part, std::size_t size) {
    const std::size_t at = begin % bytes_.size();
    const std::size_t first = std::min(size, bytes_.size() - at);
    std::memcpy(part, &bytes_[at], first);
    std::memcpy(static_cast<std::byte*>(part) + first, bytes_.data(), size - first);
    begin += size;
  });
  popped_ = begin;
  return true;
}

}  // namespace landfall::tracer
