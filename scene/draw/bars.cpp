// The bands of plain bars in an open row: epochs and transfers, file calls, and regions.
#include <string>

#include "model/wording.hpp"
#include "scene/draw/band_painter.hpp"
#include "scene/draw/bands.hpp"
#include "scene/item.hpp"

namespace landfall::scene {

using namespace model;

void draw_accesses(const Layout& layout, ProcessId process, const Band& band, Duration grain,
                   Shapes& out) {
  const TraceIndex& index = layout.index();
  const Theme& theme = layout.theme();
  const AccessLane& lane = index.of(process).access_lanes[band.level];
  const bool is_file = lane.family == AccessLane::Family::files;
  const Palette palette{blend(theme.background,
                              theme.of(is_file ? Category::file : Category::one_sided),
                              lane.family == AccessLane::Family::epochs ? 0.35 : 0.8)};
  const Tints tints(palette, theme.background);
  BandPainter painter(layout, band.box);
  lane.tree.walk(
      lane, layout.view().time, grain,
      [&](std::size_t item, TimeRange range) {
        painter.mixer().add(range, tints[0]);
        painter.outline(range, palette[0]);
        if (painter.takes_label(range)) {
          painter.label(
              range, {name_of(index.trace().definitions, index.process(process), lane.bars[item])},
              ink_on(palette[0]), true);
        }
      },
      [&](const Block& block, ItemRange /*items*/) {
        painter.add_block(block, tints, palette, 1);
      });
  painter.finish(out);
}

void draw_file_calls(const Layout& layout, ProcessId process, const Band& band, Duration grain,
                     Shapes& out) {
  const TraceIndex& index = layout.index();
  const Theme& theme = layout.theme();
  const FileCallTrack track{index.process(process).threads[band.thread].file_calls};
  const Tints tints(theme.categories, theme.background);
  const Color color = theme.of(Category::file);
  BandPainter painter(layout, band.box);
  index.of(process).threads[band.thread].file_calls.walk(
      track, layout.view().time, grain,
      [&](std::size_t item, TimeRange range) {
        painter.mixer().add(range, tints[slot_of(Category::file)]);
        painter.outline(range, color);
        if (painter.takes_label(range)) {
          const Definitions& definitions = index.trace().definitions;
          const FileCall& call = track.calls[item];
          const std::string name = name_of(definitions, call);
          painter.label(range, {name + ": " + definitions.files[call.file].name, name},
                        ink_on(color), true);
        }
      },
      [&](const Block& block, ItemRange /*items*/) {
        painter.add_block(block, tints, theme.categories, 1);
      });
  painter.finish(out);
}

void draw_regions(const Layout& layout, ProcessId process, const Band& band, Duration grain,
                  Shapes& out) {
  const TraceIndex& index = layout.index();
  const Theme& theme = layout.theme();
  const RegionTrack track{index.process(process).threads[band.thread].levels[band.level]};
  const Tints tints(theme.regions, theme.background);
  BandPainter painter(layout, band.box);
  index.of(process).threads[band.thread].levels[band.level].walk(
      track, layout.view().time, grain,
      [&](std::size_t item, TimeRange range) {
        painter.mixer().add(range, tints[track.slot(item)]);
        painter.outline(range, theme.regions[track.slot(item)]);
        if (painter.takes_label(range)) {
          const Region& region = index.trace().definitions.regions[track.level.region[item]];
          const std::uint32_t entries = track.level.entries_of(item);
          painter.label(range,
                        {entries > 1 ? format_count(entries) + " x " + region.name : region.name,
                         region.name},
                        theme.text, true);
        }
      },
      [&](const Block& block, ItemRange /*items*/) {
        painter.add_block(block, tints, theme.regions, 1);
      });
  painter.finish(out);
}

}  // namespace landfall::scene
