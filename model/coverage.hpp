// Which part of a rank's run is on record. It decides whether something that the trace lacks
// really did not happen. Where the rank's events are held, on this shard or another, plays no part.
#pragma once

#include <cstddef>

namespace landfall::model {

/// Of the receives that a thread drops at the size limit, this many of the last keep their order.
inline constexpr std::size_t receives_ordered_in_a_gap = 256;

/// What is missing between the start and the end of a record.
struct Gaps {
  bool recording_off = false;  ///< For some time, by MPI_Pcontrol or the size limit.
  bool skipped = false;        ///< Some operations have no rows.
  bool uncounted = false;      ///< Some may not even have been counted.
};

struct Coverage {
  /// The rank was traced and selected, and its record goes on for as long as the rank did.
  bool lasts = false;
  bool cut_at_start = false;  ///< The loaded part begins after the trace does.
  bool cut_at_end = false;    ///< The loaded part ends before the trace does.
  Gaps gaps;

  /// Whether all that the rank did, up to where its record ends, is there.
  bool has_no_gaps() const { return !cut_at_start && !gaps.recording_off && !gaps.skipped; }
  /// Whether each operation, up to where the record ends, has a row or is counted.
  bool has_all_counts() const { return !gaps.uncounted; }
  /// Whether anything that the rank did after the loaded part began would be there.
  bool shows_the_rest() const { return lasts && !cut_at_end && !gaps.recording_off; }
  /// Whether all that the rank ever did is there.
  bool is_whole() const { return has_no_gaps() && shows_the_rest(); }
};

}  // namespace landfall::model
