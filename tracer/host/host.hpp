// Where this rank runs, from /proc and /sys. What cannot be read is left out.
#pragma once

#include <array>
#include <climits>
#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace landfall::tracer {

/// By the names in otf2::rank_property.
using Properties = std::map<std::string, std::string>;

long hardware_threads_per_core();

class CpuSet {
 public:
  /// Becomes the set that the calling thread may use. Returns false if the kernel does not say.
  bool read();
  std::vector<std::size_t> members() const;
  /// "0,1,2,3"
  std::string text() const;

  friend bool operator==(const CpuSet&, const CpuSet&) = default;

 private:
  static constexpr std::size_t most_cpus = 8192;
  static constexpr std::size_t per_word = sizeof(unsigned long) * CHAR_BIT;

  std::array<unsigned long, most_cpus / per_word> words_{};
};

/// The allowed CPUs and their cores.
Properties describe_binding(const CpuSet& allowed);

/// The program's name, its launcher, the host's CPUs, and what a cgroup allows of them.
Properties describe_host();

}  // namespace landfall::tracer
