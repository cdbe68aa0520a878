// Kokkos's regions, sections and kernels, through its interface for tools. It is told not to fence,
// so the range of a kernel on a GPU is only its launch.
#include <deque>
#include <mutex>
#include <string>

#include "tracer/ranges/ranges.hpp"

namespace landfall::tracer {
namespace {

constexpr auto kokkos = model::RangeSource::kokkos;
constexpr RangeKey kokkos_region = range_key(kokkos, 0);
constexpr RangeKey kokkos_kernel = range_key(kokkos, 1);
constexpr std::uint8_t kokkos_section = 2;

void begin_kernel(const char* name, std::uint64_t* id) {
  *id = 0;
  begin_range(kokkos, kokkos_kernel, name);
}

/// Keeps the sections' names, which Kokkos gives when it makes them, possibly before MPI_Init.
class Sections {
 public:
  static Sections& all() {
    static auto* const sections = new Sections;
    return *sections;
  }

  std::uint32_t create(const char* name) {
    const std::lock_guard lock(mutex_);
    if (free_.empty()) {
      names_.emplace_back(name);
      return static_cast<std::uint32_t>(names_.size() - 1);
    }
    const std::uint32_t id = free_.back();
    free_.pop_back();
    names_[id] = name;
    return id;
  }

  void destroy(std::uint32_t id) {
    const std::lock_guard lock(mutex_);
    if (id < names_.size()) {
      free_.push_back(id);
    }
  }

  const char* name_of(std::uint32_t id) {
    const std::lock_guard lock(mutex_);
    return id < names_.size() ? names_[id].c_str() : nullptr;
  }

 private:
  std::mutex mutex_;
  std::deque<std::string> names_;
  std::deque<std::uint32_t> free_;
};

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

/// The first member of the settings is `requires_global_fencing`.
void kokkosp_request_tool_settings(std::uint32_t /*count*/, bool* settings) {
  *settings = false;
}

void kokkosp_push_profile_region(const char* name) {
  begin_range(kokkos, kokkos_region, name);
}

void kokkosp_pop_profile_region() {
  end_range(kokkos_region);
}

void kokkosp_begin_parallel_for(const char* name, std::uint32_t /*device*/, std::uint64_t* id) {
  begin_kernel(name, id);
}

void kokkosp_end_parallel_for(std::uint64_t /*id*/) {
  end_range(kokkos_kernel);
}

void kokkosp_begin_parallel_reduce(const char* name, std::uint32_t /*device*/, std::uint64_t* id) {
  begin_kernel(name, id);
}

void kokkosp_end_parallel_reduce(std::uint64_t /*id*/) {
  end_range(kokkos_kernel);
}

void kokkosp_begin_parallel_scan(const char* name, std::uint32_t /*device*/, std::uint64_t* id) {
  begin_kernel(name, id);
}

void kokkosp_end_parallel_scan(std::uint64_t /*id*/) {
  end_range(kokkos_kernel);
}

void kokkosp_create_profile_section(const char* name, std::uint32_t* id) {
  *id = Sections::all().create(name);
}

void kokkosp_start_profile_section(std::uint32_t id) {
  begin_range(kokkos, range_key(kokkos, kokkos_section, id), Sections::all().name_of(id));
}

void kokkosp_stop_profile_section(std::uint32_t id) {
  end_range(range_key(kokkos, kokkos_section, id));
}

void kokkosp_destroy_profile_section(std::uint32_t id) {
  Sections::all().destroy(id);
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace landfall::tracer
