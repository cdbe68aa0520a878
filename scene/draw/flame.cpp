// A thread's functions over time, with the outermost on top, and under them its samples.
#include "scene/draw/band_painter.hpp"
#include "scene/draw/bands.hpp"
#include "scene/thread_code.hpp"

namespace landfall::scene {

using namespace model;

namespace {

/// In pixels. A sample is drawn at least this wide, and hides any that follow it more closely.
constexpr double narrowest_sample = 2;
/// In pixels. Bars of one function with narrower breaks look like one, and share a label.
constexpr double narrowest_break = 1;

class FlamePainter {
 public:
  FlamePainter(const Layout& layout, ProcessId process, const Band& band)
      : layout_(layout),
        theme_(layout.theme()),
        code_(layout.index().code()),
        thread_(layout.index(), process, band.thread),
        open_(thread_.levels()),
        unlabelled_(open_.size()) {
    levels_.reserve(open_.size());
    for (std::size_t level = 0; level < open_.size(); ++level) {
      levels_.emplace_back(layout, level_box(band, level));
    }
  }

  /// A block of calls that is shorter than `grain` shows the path at its middle.
  void paint_paths(const BlockTree& tree, const CallTrack& track, Duration grain) {
    const TimeRange view = layout_.view().time;
    const auto show = [this](const ThreadCode::Piece& piece) {
      move_to(code_.of_call(piece.path), piece.range.begin);
    };
    const ItemRange visible = tree.overlapping(track, view);
    tree.walk(
        track, view, grain,
        [&](std::size_t item, TimeRange /*range*/) {
          show(thread_.gap_before(item));
          show(thread_.call(item));
        },
        [&](const Block& block, ItemRange items) {
          show(thread_.gap_before(items.first));
          show({block.range, thread_.at(block.range.middle()).path});
        });
    const ThreadCode::Piece last = thread_.gap_before(visible.last);
    show(last);
    move_to(CodeId(), last.range.end);
    for (const Bar& bar : unlabelled_) {
      label(bar);
    }
  }

  void paint_samples() {
    const Duration narrowest = layout_.scale().duration_of(narrowest_sample);
    std::vector<SampleBar> open(levels_.size());
    const auto add = [&](std::size_t sample, std::size_t /*end*/) {
      const ThreadCode::SampleBars bars = thread_.bars_of(sample);
      bool has_same_callers = true;
      for (std::size_t at = 0; at < bars.functions.size(); ++at) {
        const SampleBar bar{bars.range, bars.functions[at], bars.first_level + at};
        SampleBar& last = open[bar.level];
        has_same_callers = has_same_callers && last.function == bar.function &&
                           bar.range.begin <= last.range.end + narrowest;
        if (has_same_callers) {
          last.range.end = bar.range.end;
        } else {
          paint_sample(std::exchange(last, bar));
        }
      }
    };
    thread_.for_each_sample(layout_.view().time, narrowest, add);
    for (const SampleBar& bar : open) {
      paint_sample(bar);
    }
  }

  bool has_paths() const { return thread_.has_whole_chart(); }

  void finish(Shapes& out) {
    for (BandPainter& level : levels_) {
      level.finish(out);
    }
  }

 private:
  struct OpenBar {
    CodeId node;
    Time since{};
  };

  struct Bar {
    CodeId node;
    TimeRange range;
  };

  struct SampleBar {
    TimeRange range;
    FunctionId function;
    std::size_t level = 0;
  };

  bool is_chosen(FunctionId function) const {
    return code_.name_of(function) == layout_.view().function;
  }

  /// From `time` on, `node` and its callers are running.
  void move_to(CodeId node, Time time) {
    for (std::size_t level = open_.size(); level-- > 0;) {
      while (node.valid() && code_[node].level > level) {
        node = code_[node].parent;
      }
      const CodeId here = node.valid() && code_[node].level == level ? node : CodeId();
      if (here == open_[level].node && here.valid()) {
        return;
      }
      if (open_[level].node.valid()) {
        paint_bar(open_[level].node, {open_[level].since, time});
      }
      open_[level] = {here, time};
    }
  }

  bool is_chosen(const CodeNode& node) const {
    return std::ranges::any_of(node.functions,
                               [this](FunctionId function) { return is_chosen(function); });
  }

  void paint_bar(CodeId id, TimeRange range) {
    const CodeNode& node = code_[id];
    const Color color = is_chosen(node) ? theme_.accent : color_of(node.main);
    BandPainter& band = levels_[node.level];
    band.mixer().add(range, tint_of(color) - tint_of(theme_.background));
    if (band.is_wide(range)) {
      band.outline(range, color);
    }
    Bar& last = unlabelled_[node.level];
    if (last.node == id && range.begin - last.range.end < break_) {
      last.range.end = range.end;
    } else if (!last.node.valid() || range.end - last.range.end >= break_) {
      label(std::exchange(last, {id, range}));
    }
  }

  void label(const Bar& bar) {
    if (!bar.node.valid()) {
      return;
    }
    const CodeNode& node = code_[bar.node];
    if (BandPainter& band = levels_[node.level]; band.takes_label(bar.range)) {
      band.label(bar.range, {code_.name_of(bar.node), code_.name_of(node.main)},
                 is_chosen(node) ? ink_on(theme_.accent) : theme_.text, true);
    }
  }

  void paint_sample(const SampleBar& bar) {
    if (!bar.function.valid() || bar.range.end < layout_.view().time.begin) {
      return;
    }
    const Color color = is_chosen(bar.function) ? theme_.accent
                        : CodeTree::is_rest(bar.function)
                            ? blend(theme_.background, theme_.faint_text, 0.15)
                            : blend(color_of(bar.function), theme_.faint_text, 0.3);
    BandPainter& band = levels_[bar.level];
    band.mixer().stamp(std::max(bar.range.begin, layout_.view().time.begin),
                       std::max(narrowest_sample, band.box_of(bar.range).width() - 1), color);
    if (band.takes_label(bar.range)) {
      band.label(bar.range, {"~ " + code_.name_of(bar.function)}, ink_on(color), true);
    }
  }

  /// By the name, so that a function has one colour in two runs.
  Color color_of(FunctionId function) const {
    return theme_.regions[std::hash<std::string>()(code_.name_of(function)) % category_count];
  }

  const Layout& layout_;
  const Theme& theme_;
  const CodeTree& code_;
  ThreadCode thread_;
  Duration break_ = layout_.scale().duration_of(narrowest_break);
  std::vector<OpenBar> open_;
  std::vector<Bar> unlabelled_;  ///< The last of each level, which may still go on.
  std::vector<BandPainter> levels_;
};

}  // namespace

void draw_flame(const Layout& layout, ProcessId process, const Band& band, Duration grain,
                Shapes& out) {
  const TraceIndex& index = layout.index();
  FlamePainter painter(layout, process, band);
  if (painter.has_paths()) {
    painter.paint_paths(index.of(process).threads[band.thread].calls,
                        index.calls_of(process, band.thread), grain);
  }
  painter.paint_samples();
  painter.finish(out);
}

}  // namespace landfall::scene
