#include "tracer/preload/message.hpp"

#include <poll.h>
#include <unistd.h>

#include <optional>

#include "formats/journal/system/environment.hpp"
#include "formats/journal/system/file.hpp"
#include "model/printable.hpp"
#include "tracer/preload/own_work.hpp"

namespace landfall::tracer {
namespace {

/// A pipe that stays full for this long has no reader, and writing to it would block the job.
constexpr int longest_wait_for_room_ms = 5000;

/// Whether stderr is still the one that the process started with. That is noted at the first use,
/// since another library's constructor can call MPI before the tracer's has run.
bool is_first_stderr() {
  using formats::journal::FileIdentity;
  static const std::optional<FileIdentity> first = FileIdentity::of(STDERR_FILENO);
  return first && first == FileIdentity::of(STDERR_FILENO);
}

[[gnu::constructor]] void note_first_stderr() {
  const OwnWork own;
  is_first_stderr();
}

}  // namespace

void tell_user(const std::string& text) {
  const OwnWork own;
  if (formats::journal::is_traced_by_site()) {
    return;  // The job's output must be what it is without the tracer.
  }
  const WriteSignalsDiscarded discarded;
  const std::string line = "landfall: " + model::printable(text) + '\n';
  pollfd room{.fd = STDERR_FILENO, .events = POLLOUT};
  if (is_first_stderr() && poll(&room, 1, longest_wait_for_room_ms) != 0) {
    [[maybe_unused]] const ssize_t ignored = ::write(STDERR_FILENO, line.data(), line.size());
  }
}

}  // namespace landfall::tracer
