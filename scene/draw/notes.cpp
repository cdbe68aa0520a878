#include "scene/draw/notes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/code/profile.hpp"
#include "model/wording.hpp"

namespace landfall::scene {

using namespace model;

namespace {

using Notes = std::vector<std::string>;

const char* where_arrows_end(const Layout& layout, const Arrows& arrows) {
  if (layout.view().arrow_end == ArrowEnd::reported) {
    return "Arrows end where the program was told.";
  }
  // Even in a run with exact timing, some requests may have been missed.
  const auto is_exact = [&layout](const Arrow& arrow) {
    const Requests& requests = layout.index().trace().ranks[arrow.receive.rank].requests;
    return requests.traits[arrow.receive.id].timing == Timing::exact;
  };
  return std::all_of(arrows.arrows.begin(), arrows.arrows.end(), is_exact)
             ? "Arrows end where messages really completed."
             : "Arrows end at the latest time at which messages can have completed.";
}

void note_left_out(const Layout& layout, Notes& notes) {
  const TraceIndex& index = layout.index();
  if (index.is_preview()) {
    notes.emplace_back("Waiting and messages are not shown yet.");
  }
  if (const std::size_t hidden = layout.row_list().hidden(); hidden > 0) {
    notes.push_back(format_count(hidden, "rank") + " hidden.");
  }
  if (const auto unloaded = std::ranges::count(index.trace().ranks, false, &Process::selected);
      unloaded > 0) {
    notes.push_back(format_count(static_cast<std::uint64_t>(unloaded), "rank") + " not loaded.");
  }
}

void note_rows(const Layout& layout, Notes& notes) {
  const View& view = layout.view();
  std::size_t merged = 0;
  bool shows_worst = false;
  for (const Row& row : layout.visible_rows()) {
    const bool has_worst = row.group && layout.bands_of(row).size() > 1;
    shows_worst |= has_worst;
    merged = std::max(merged, has_worst ? 1 : row.processes.size());
  }
  const char* const joined = view.coloring == Coloring::delays ? "the sum" : "the mean";
  if (shows_worst) {
    notes.push_back(fmt::format("Each {} has {} of its ranks, and under that the worst.",
                                view.rows.folding == Folding::host ? "host" : "role", joined));
  }
  if (merged > 1) {
    notes.push_back(fmt::format("Each line is {} of up to {} ranks.", joined, merged));
  }
  if (view.rows.sorted_by && view.rows.range) {
    const TimeRange range = layout.row_list().range();
    const Duration resolution = range.length() / 100;
    notes.push_back(fmt::format("Sorted by {} from {} to {}.", name_of(*view.rows.sorted_by),
                                format_time(range.begin, resolution),
                                format_time(range.end, resolution)));
  }
}

void note_arrows(const Layout& layout, const Arrows& arrows, Notes& notes) {
  if (arrows.least_wait && arrows.arrows.empty()) {
    notes.emplace_back("Zoom in for arrows.");
  } else if (arrows.least_wait) {
    notes.push_back(fmt::format("Only messages awaited for over {} have arrows.",
                                format_duration(*arrows.least_wait)));
  }
  if (std::ranges::any_of(arrows.arrows, [](const Arrow& arrow) { return arrow.messages > 1; })) {
    notes.emplace_back("A thick arrow is a bundle, drawn as its last message.");
  }
  if (arrows.lacks_quick_ones) {
    notes.emplace_back("Only slow messages that arrive in view have arrows.");
  }
  if (arrows.lacks_those_within_a_row) {
    notes.emplace_back("Messages within a row have no arrows.");
  }
  const TraceIndex& index = layout.index();
  if (index.contents().requests && !index.contents().known_completions) {
    notes.emplace_back("This trace shows when completions were reported, not when they happened.");
  } else if (!arrows.arrows.empty()) {
    notes.emplace_back(where_arrows_end(layout, arrows));
  }
}

bool has_sample_in(const Process& process, TimeRange view) {
  // A sample is drawn over the time that it stands for, so one just outside may show.
  return std::ranges::any_of(process.threads, [view](const Thread& thread) {
    const Duration reach = thread.samples.empty() ? Duration() : thread.samples.front().weight;
    return !analysis::samples_in(thread, {view.begin - reach, view.end + reach}).empty();
  });
}

void note_threads(const Layout& layout, Notes& notes) {
  const TraceIndex& index = layout.index();
  bool hides_threads = false;
  bool shows_samples = false;
  for (const Row& row : layout.visible_rows()) {
    shows_samples |= row.open && index.code().levels() > 0 &&
                     has_sample_in(index.process(row.processes.front()), layout.view().time);
    hides_threads |= !row.open && index.process(row.processes.front()).threads.size() > 1;
  }
  if (shows_samples) {
    notes.emplace_back("Darker bars (~) are samples.");
  }
  if (hides_threads) {
    notes.emplace_back("A closed row shows only its main thread.");
  }
}

}  // namespace

std::string notes_on(const Layout& layout, const Arrows& arrows) {
  Notes notes;
  note_left_out(layout, notes);
  note_rows(layout, notes);
  note_arrows(layout, arrows, notes);
  note_threads(layout, notes);
  return fmt::format("{}", fmt::join(notes, " "));
}

}  // namespace landfall::scene
