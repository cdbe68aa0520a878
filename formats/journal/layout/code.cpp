#include "formats/journal/layout/code.hpp"

#include <sys/stat.h>

#include <charconv>

namespace landfall::formats::journal {

std::optional<CallDepth> CallDepth::parse(std::string_view text) {
  std::uint32_t frames = 0;
  const char* end = text.data() + text.size();
  const bool is_whole = std::from_chars(text.data(), end, frames).ptr == end;
  return is_whole && frames >= 1 && frames <= most ? std::optional(CallDepth{frames})
                                                   : std::nullopt;
}

Module Module::at(const std::string& path, const std::string& build_id) {
  struct stat status {};
  stat(path.c_str(), &status);
  return {path,     static_cast<std::uint64_t>(status.st_size),        status.st_mtime,
          build_id, static_cast<std::int32_t>(status.st_mtim.tv_nsec), status.st_ino};
}

bool Module::has_size_and_date_of(int descriptor) const {
  struct stat status {};
  return fstat(descriptor, &status) == 0 && static_cast<std::uint64_t>(status.st_size) == size &&
         status.st_mtime == modified && (modified_ns < 0 || status.st_mtim.tv_nsec == modified_ns);
}

}  // namespace landfall::formats::journal
