#include "tracer/disk/journal_housekeeping.hpp"

#include <algorithm>
#include <string>

#include "formats/otf2/names.hpp"
#include "tracer/preload/bus_errors.hpp"
#include "tracer/session.hpp"

namespace landfall::tracer {
namespace {

/// Writing a head out may take a hundredth of the run, but happens at least once a second.
constexpr Tick wait_per_write_back = 100;
constexpr double longest_wait_for_write_back_ns = 1e9;

journal::Property warning_of_late_heads(const char* sentence) {
  return {formats::otf2::rank_property::warning + std::string("mappings"), sentence};
}

}  // namespace

JournalHousekeeping::JournalHousekeeping(Session& session) : session_(session) {
  if (session.state.is_mapping_refused()) {
    session.member.definitions->add(warning_of_late_heads(
        "The file system refuses shared mappings, so journals are written only between calls. The "
        "last calls may be missing, and a rank that seems to be outside MPI may be blocked in one. "
        "With --journal-dir on a local disk, they are all there."));
  }
}

void JournalHousekeeping::run(Tick time, journal::ThreadWriter& own_journal, Tick& write_back_due) {
  keep_handling_bus_errors();
  journal::check_mappings();
  watch_free_space(time);
  if (time >= write_back_due) {
    const Tick began = now();
    session_.state.write_back();
    own_journal.write_back();
    write_back_due = time + std::min((now() - began) * wait_per_write_back,
                                     session_.ticks_of(longest_wait_for_write_back_ns));
  }
}

void JournalHousekeeping::watch_free_space(Tick time) {
  constexpr Tick never = UINT64_MAX;
  // Only one thread checks the free space at a time.
  if (Tick due = check_due_; time < due || !check_due_.compare_exchange_strong(due, never)) {
    return;
  }
  DiskShare& disks = session_.member.disks;
  const auto wait_ns = static_cast<double>(disks.check().count());
  session_.space.set_part(disks.part());
  check_due_ = time + std::max(session_.ticks_of(wait_ns), session_.housekeeping_interval());
}

void JournalHousekeeping::save_own_thread() {
  try {
    if (this_thread.with_events != nullptr) {
      this_thread.with_events->journal().write_back();
    }
  } catch (const journal::Error&) {
    // The trace already warns that the last calls may be missing.
  }
}

void JournalHousekeeping::give_back_after(const journal::Error& error) {
  try {
    if (error.is_lack_of_space) {
      session_.space.give_back();
    }
  } catch (const journal::Error&) {
    // The first error is the one to report.
  }
}

void JournalHousekeeping::note_heads_saved() {
  journal::check_mappings();
  if (session_.state.is_mapping_refused()) {
    session_.member.definitions->add(warning_of_late_heads(""));
  }
}

}  // namespace landfall::tracer
