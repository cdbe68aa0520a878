#include "tracer/stacks/python_cache.hpp"

#include <utility>

namespace landfall::tracer {
namespace {

/// About what a container spends on each element.
constexpr std::size_t node_bytes = 64;

}  // namespace

std::optional<std::uint32_t> PythonCache::find(const Python& python, std::uint32_t native_stack,
                                               std::size_t depth) {
  python.read(frames_, depth);
  key_.assign(1, native_stack);
  std::uintptr_t last_address = 0;
  for (const Python::Frame& frame : frames_) {
    key_.push_back(number_of(python, frame.code) << 32 |
                   static_cast<std::uint32_t>(frame.instruction));
    // Note only whether a different native frame runs it. The address would vary with any stack
    // array's size.
    key_.push_back(std::exchange(last_address, frame.stack_address) != frame.stack_address ? 1 : 0);
  }
  const auto found = sites_.find(key_);
  return found != sites_.end() ? std::optional(found->second) : std::nullopt;
}

void PythonCache::add(std::uint32_t site) {
  sites_.emplace(key_, site);
  bytes_ += node_bytes + key_.size() * sizeof(std::uint64_t);
}

std::uint64_t PythonCache::number_of(const Python& python, const void* code) {
  const Python::CodeBytes now = python.bytes_of(code);
  Code& known = codes_[code];
  if (known.number == 0 || known.first_line != now.first_line || known.name != now.name ||
      known.file != now.file || known.line_table != now.line_table) {
    known = {++code_count_, std::string(now.file), std::string(now.name),
             std::string(now.line_table), now.first_line};
    bytes_ += node_bytes + sizeof known + now.file.size() + now.line_table.size();
  }
  return known.number;
}

}  // namespace landfall::tracer
