// The scope's time by function: of all ranks or one, or the difference between two ranks or runs.
#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPainter>
#include <QSpinBox>
#include <QStyledItemDelegate>
#include <QTreeView>

#include "analysis/ranges.hpp"
#include "analysis/rates.hpp"
#include "report/text/phrases.hpp"
#include "viewer/core/convert.hpp"
#include "viewer/panels/call_tree_model.hpp"
#include "viewer/panels/controls.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/panels/source_view.hpp"

namespace landfall::viewer {
namespace {

constexpr int least_width_of_functions = 250;
/// In a wider column, the eye loses the row on its way from the name to the figures.
constexpr int most_width_of_functions = 680;
constexpr int width_of_bars = 80;
/// A node is unfolded at first if a child has this much of the weight of the heaviest node.
constexpr double least_share_unfolded = 0.2;

/// One bar for each side, with the parts of its time.
class PartsDelegate : public QStyledItemDelegate {
 public:
  PartsDelegate(CallTreeModel& model, const Workspace& workspace)
      : QStyledItemDelegate(&model), model_(model), workspace_(workspace) {}

  void paint(QPainter* painter, const QStyleOptionViewItem& option,
             const QModelIndex& index) const override {
    QStyledItemDelegate::paint(painter, option, index);
    const QRectF room = option.rect.adjusted(4, 3, -4, -3);
    const double height = room.height() / static_cast<double>(model_.sides());
    for (std::size_t side = 0; side < model_.sides(); ++side) {
      QRectF box(room.left(), room.top() + height * static_cast<double>(side), 0, height - 1);
      for (const scene::TimePart part : scene::all_parts) {
        const model::Duration time = model_.node(index).sides.at(side).parts[part];
        box.moveLeft(box.right());
        box.setWidth(room.width() * analysis::share(time, model_.longest()));
        painter->fillRect(box, to_qt(color_of(part, workspace_.theme())));
      }
    }
  }

 private:
  const CallTreeModel& model_;
  const Workspace& workspace_;
};

/// The names get the width that the figures leave. Where that is too little, the last columns go;
/// a row's tooltip still has them.
class FittedTree : public QTreeView {
 public:
  void fit() {
    int room = viewport()->width() - width_of_bars;
    bool is_full = false;
    for (int column = CallTreeModel::bar_column + 1; column < header()->count(); ++column) {
      setColumnHidden(column, false);
      const int width = std::max(header()->sectionSizeHint(column),
                                 fontMetrics().horizontalAdvance("+88.8 ms") + 12);
      setColumnWidth(column, std::max(width, sizeHintForColumn(column)));
      is_full = is_full || room - columnWidth(column) < least_width_of_functions;
      room -= is_full ? 0 : columnWidth(column);
      setColumnHidden(column, is_full);
    }
    setColumnWidth(0, std::min(room, most_width_of_functions));
    setColumnWidth(CallTreeModel::bar_column, width_of_bars);
  }

 protected:
  void resizeEvent(QResizeEvent* event) override {
    QTreeView::resizeEvent(event);
    fit();
  }
};

class CallTreePanel : public Panel {
 public:
  CallTreePanel(Workspace& workspace) : Panel("Call tree", workspace) {
    for (std::size_t side = 0; side < ranks_.size(); ++side) {
      QSpinBox* const rank = ranks_.at(side);
      rank->setObjectName(side == 0 ? "first rank" : "second rank");
      rank->setPrefix("rank ");
      rank->setKeyboardTracking(false);
      add_control(rank);
      refresh_on(*rank, &QSpinBox::valueChanged);
    }
    subject_->button(Subject::all_ranks).setToolTip("Times are means over the ranks.");
    subject_->button(Subject::two_runs).hide();
    build_view();
    note_->setContentsMargins(12, 6, 12, 6);
    auto* const left = new QVBoxLayout;
    left->addWidget(note_);
    left->addWidget(view_);
    auto* const box = new QHBoxLayout(this);
    box->setContentsMargins({});
    box->setSpacing(0);
    box->addLayout(left, 5);
    box->addWidget(source_, 4);
    source_->offer_to_close();
    on_another_trace([this] { choose_ranks(); });
    connect(&workspace, &Workspace::documents_changed, this, [this] { follow_documents(); });
    refresh_on(workspace, &Workspace::scope_rested);
  }

 private:
  /// In the order of the entries of `subject_`.
  enum class Subject : std::uint8_t { all_ranks, one_rank, two_ranks, two_runs };

  struct Side {
    std::string name;
    std::size_t run = 0;
    DocumentPtr document;
    model::Selection selection;
  };

  void build_view() {
    view_->setObjectName("call tree");
    view_->setModel(model_);
    view_->setItemDelegateForColumn(CallTreeModel::bar_column,
                                    new PartsDelegate(*model_, workspace_));
    view_->setFrameShape(QFrame::NoFrame);
    view_->setUniformRowHeights(true);
    view_->setIndentation(12);
    view_->setTextElideMode(Qt::ElideLeft);
    view_->setExpandsOnDoubleClick(false);
    view_->header()->setStretchLastSection(false);
    connect(view_, &QTreeView::clicked, this, [this](const QModelIndex& index) {
      workspace_.choose_function(model_->node(index).function);
      show_source(model_->node(index));
    });
    connect(view_, &QTreeView::activated, this, [this](const QModelIndex& index) {
      for (std::size_t side = 0; side < runs_.size(); ++side) {
        const model::CallRef call = model_->node(index).sides.at(side).longest_call;
        if (runs_[side] == workspace_.active() && call.valid()) {
          return workspace_.go_to(call);
        }
      }
    });
  }

  /// Shows the active run's source, unless only the other run has the function.
  void show_source(const report::CallTreeNode& node) {
    std::size_t chosen = 0;
    for (std::size_t side = 1; side < runs_.size(); ++side) {
      if (node.frames.at(chosen).empty() ||
          (runs_[side] == workspace_.active() && !node.frames.at(side).empty())) {
        chosen = side;
      }
    }
    source_->show_frames(runs_.at(chosen), node.frames.at(chosen));
  }

  /// Offers "B against A" only with two runs.
  void follow_documents() {
    model_->reset(report::CallTree(1), {});
    const bool has_two = workspace_.runs() > 1;
    QAbstractButton& two_runs = subject_->button(Subject::two_runs);
    if (has_two && two_runs.isHidden()) {
      subject_->choose(Subject::two_runs);
    } else if (!has_two && two_runs.isChecked()) {
      subject_->choose(Subject::all_ranks);
    }
    two_runs.setVisible(has_two);
  }

  /// Starts with the ranks that compute least and most.
  void choose_ranks() {
    const query::Outline& outline = workspace_.outline();
    for (std::size_t side = 0; side < ranks_.size(); ++side) {
      const QSignalBlocker silent(ranks_.at(side));
      ranks_.at(side)->setMaximum(std::max(0, static_cast<int>(outline.ranks) - 1));
      ranks_.at(side)->setValue(static_cast<int>(outline.least_and_most_computing.at(side)));
    }
  }

  Side side_of(std::size_t run, std::string name) const {
    const DocumentPtr& document = workspace_.document(run);
    return {std::move(name),
            run,
            document,
            {analysis::clipped(workspace_.scope(run), document->outline.working)}};
  }

  Side side_of(const QSpinBox& box) const {
    const model::Rank rank(static_cast<std::size_t>(box.value()));
    Side side = side_of(workspace_.active(), report::capitalised(model::format_rank(rank)));
    side.selection.ranks = {{rank, rank.next()}};
    return side;
  }

  std::vector<Side> sides() const {
    switch (subject_->chosen<Subject>()) {
      case Subject::one_rank:
        return {side_of(*ranks_[1])};
      case Subject::two_ranks:
        return {side_of(*ranks_[0]), side_of(*ranks_[1])};
      case Subject::two_runs:
        return {side_of(0, "A"), side_of(1, "B")};
      default:
        return {side_of(workspace_.active(), "")};
    }
  }

  void refresh() override {
    const auto subject = subject_->chosen<Subject>();
    ranks_[0]->setVisible(subject == Subject::two_ranks);
    ranks_[1]->setVisible(subject == Subject::two_ranks || subject == Subject::one_rank);
    note_->hide();
    job_.start([this, wanted = sides(), direction = direction_->chosen<report::TreeDirection>()](
                   const model::Progress& progress) -> Job::Delivery {
      const auto tree = std::make_shared<query::Tree>(tree_of(wanted, direction, progress));
      if (tree->empty_side) {
        const std::string& name = wanted.at(*tree->empty_side).name;
        return [this, who = name.empty() ? "The run" : name] {
          model_->reset(report::CallTree(1), {});
          note_->setText(shown(who + " has no time on record in this range."));
          note_->show();
        };
      }
      return
          [this, tree, wanted, direction] { show_tree(std::move(tree->nodes), wanted, direction); };
    });
  }

  static query::Tree tree_of(const std::vector<Side>& sides, report::TreeDirection direction,
                             const model::Progress& progress) {
    const Side& a = sides.front();
    const Side& b = sides.back();
    if (a.run != b.run) {
      return query::compare_call_trees(*a.document->session, a.selection, *b.document->session,
                                       b.selection, direction, progress);
    }
    query::BuildCallTree request{.direction = direction};
    for (const Side& side : sides) {
      request.sides.push_back(side.selection);
    }
    return a.document->session->ask(request, progress);
  }

  void show_tree(report::CallTree tree, const std::vector<Side>& sides,
                 report::TreeDirection direction) {
    std::vector<std::string> names;
    runs_.clear();
    for (const Side& side : sides) {
      names.push_back(side.name);
      runs_.push_back(side.run);
    }
    model::Duration heaviest{};
    for (const report::CallTreeNode& node : std::span(tree).subspan(1)) {
      heaviest = std::max(heaviest, report::weight_of(node, sides.size()));
    }
    model_->reset(std::move(tree), std::move(names));
    if (direction == report::TreeDirection::top_down) {
      unfold({}, analysis::scaled(heaviest, least_share_unfolded));
    }
    view_->fit();
  }

  void unfold(const QModelIndex& parent, model::Duration least) {
    for (int row = 0; row < model_->rowCount(parent); ++row) {
      const QModelIndex child = model_->index(row, 0, parent);
      if (report::weight_of(model_->node(child), model_->sides()) > least) {
        view_->expand(parent);
        unfold(child, least);
      }
    }
  }

  ButtonRow* direction_ = add_choice("tree direction", {"Top down", "Bottom up"});
  ButtonRow* subject_ =
      add_choice("tree subject", {"All ranks", "One rank", "Two ranks", "B against A"});
  std::array<QSpinBox*, 2> ranks_{new QSpinBox, new QSpinBox};
  QLabel* note_ = make_label({}, "faint");
  CallTreeModel* model_ = new CallTreeModel(this);
  FittedTree* view_ = new FittedTree;
  SourceView* source_ = new SourceView("Call tree", workspace_);
  std::vector<std::size_t> runs_;  ///< The run of each side in the model.
};

}  // namespace

Panel* make_call_tree_panel(Workspace& workspace) {
  return new CallTreePanel(workspace);
}

}  // namespace landfall::viewer
