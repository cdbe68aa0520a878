#include "scene/time_parts.hpp"

#include "analysis/ranges.hpp"

namespace landfall::scene {

using namespace model;

namespace {

/// In the order of TimePart, after computing.
constexpr std::array categories_of_parts{
    Category::send,      Category::receive,   Category::wait,           Category::collective,
    Category::one_sided, Category::other,     Category::file,           Category::unknown,
    Category::stalled,   Category::late_peer, Category::late_collective};
static_assert(categories_of_parts.size() == category_count);

Category category_for(TimePart part) {
  return categories_of_parts.at(static_cast<std::size_t>(part) - 1);
}

TimePart part_for(Category category) {
  const auto* const found = std::ranges::find(categories_of_parts, category);
  return static_cast<TimePart>(found - categories_of_parts.begin() + 1);
}

}  // namespace

std::string_view name_of(TimePart part) {
  return part == TimePart::computing ? "outside MPI" : name_of(category_for(part));
}

Color color_of(TimePart part, const Theme& theme) {
  return part == TimePart::computing ? theme.compute : theme.of(category_for(part));
}

TimeParts::TimeParts(Duration computing, const analysis::Parts& in_mpi, Category family) {
  (*this)[TimePart::computing] = computing;
  (*this)[TimePart::file] = in_mpi.io;
  (*this)[TimePart::unknown] = in_mpi.unknown;
  (*this)[TimePart::stalled] = in_mpi.stalled;
  (*this)[part_for(lateness_in(family))] = in_mpi.late_peer;
  (*this)[part_for(family)] += in_mpi.own_work + in_mpi.other_messages;
}

TimeParts& TimeParts::operator+=(const TimeParts& more) {
  for (const TimePart part : all_parts) {
    (*this)[part] += more[part];
  }
  return *this;
}

TimeParts TimeParts::operator/(std::size_t count) const {
  TimeParts mean = *this;
  for (Duration& time : mean.times_) {
    time /= static_cast<Duration::rep>(std::max<std::size_t>(count, 1));
  }
  return mean;
}

TimeParts parts_within(const TraceIndex& index, ProcessId process, TimeRange range) {
  const Rank rank = index.rank_of(process);
  const ThreadId thread = index.of(process).main_thread;
  if (!rank.valid() || !thread.valid()) {
    return {};
  }
  range = analysis::clipped(range, index.analysis().efficiency.ranks[rank].working);
  const CallTrack track = index.calls_of(process, thread);
  const BlockTree& tree = index.of(process).threads[thread].calls;
  ItemRange items = tree.overlapping(track, range);

  TimeParts parts;
  const auto add_clipped = [&](std::size_t item) {
    parts += {{},
              index.analysis().split.parts_of(index.trace(), {rank, track.id(item)}, range),
              track.category(item)};
  };
  if (items.size() > 0) {
    add_clipped(items.first++);
  }
  if (items.size() > 0) {
    add_clipped(--items.last);
  }
  const Totals totals = tree.totals(track, items);
  for (std::size_t slot = 0; slot < category_count; ++slot) {
    parts[part_for(static_cast<Category>(slot))] += Duration(std::llround(totals[slot]));
  }
  const Process& source = index.process(process);
  parts[TimePart::computing] =
      std::max(Duration::zero(), range.length() - parts.total() -
                                     analysis::time_within(source.threads[thread].pauses, range) -
                                     analysis::time_within(source.recording_off, range));
  return parts;
}

ProcessId busiest_within(const TraceIndex& index, TimeRange range) {
  return std::ranges::max(index.order(), {}, [&](ProcessId id) {
    return parts_within(index, id, range)[TimePart::computing];
  });
}

}  // namespace landfall::scene
