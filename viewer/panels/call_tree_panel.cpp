// The scope's time by function: of all ranks or one, or the difference between two ranks or runs.
#include <QBoxLayout>
#include <QComboBox>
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
#include "viewer/panels/panels.hpp"

namespace landfall::viewer {
namespace {

constexpr int width_of_functions = 430;
constexpr int width_of_bars = 110;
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

class CallTreePanel : public Panel {
 public:
  CallTreePanel(Workspace& workspace) : Panel("Call tree", workspace) {
    auto* const choices = new QHBoxLayout;
    choices->setContentsMargins(12, 4, 12, 2);
    choices->setSpacing(6);
    for (QComboBox* const choice : {direction_, subject_}) {
      choices->addWidget(choice);
      refresh_on(*choice, &QComboBox::currentIndexChanged);
    }
    for (std::size_t side = 0; side < ranks_.size(); ++side) {
      QSpinBox* const rank = ranks_.at(side);
      rank->setObjectName(side == 0 ? "first rank" : "second rank");
      rank->setPrefix("rank ");
      choices->addWidget(rank);
      refresh_on(*rank, &QSpinBox::valueChanged);
    }
    note_->setWordWrap(false);
    choices->addWidget(note_, 1);
    build_view();
    auto* const box = new QVBoxLayout(this);
    box->setContentsMargins({});
    box->setSpacing(0);
    box->addLayout(choices);
    box->addWidget(view_);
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

  /// Offers "B against A" only with two runs, and presets the ranks that compute least and most.
  void follow_documents() {
    model_->reset(report::CallTree(1), {});
    const QSignalBlocker quiet(subject_);
    constexpr int two_runs = static_cast<int>(Subject::two_runs);
    if (workspace_.runs() == 1) {
      subject_->setCurrentIndex(subject_->currentIndex() == two_runs ? 0
                                                                     : subject_->currentIndex());
      subject_->removeItem(two_runs);
    } else if (subject_->count() == two_runs) {
      subject_->addItem("B against A");
      subject_->setCurrentIndex(two_runs);
    }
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
    switch (static_cast<Subject>(subject_->currentIndex())) {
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
    const auto subject = static_cast<Subject>(subject_->currentIndex());
    ranks_[0]->setVisible(subject == Subject::two_ranks);
    ranks_[1]->setVisible(subject == Subject::two_ranks || subject == Subject::one_rank);
    note_->setText(QString(ranks_[1]->isHidden() ? "Times are means over the ranks. " : "") +
                   "A double click goes to the longest call.");
    job_.start([this, wanted = sides(),
                direction = static_cast<report::TreeDirection>(direction_->currentIndex())](
                   const model::Progress& progress) -> Job::Delivery {
      const auto tree = std::make_shared<query::Tree>(tree_of(wanted, direction, progress));
      if (tree->empty_side) {
        const std::string& name = wanted.at(*tree->empty_side).name;
        return [this, who = name.empty() ? "The run" : name] {
          model_->reset(report::CallTree(1), {});
          note_->setText(shown(who + " has no time on record in this range."));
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
    view_->header()->resizeSections(QHeaderView::ResizeToContents);
    view_->setColumnWidth(0, width_of_functions);
    view_->setColumnWidth(CallTreeModel::bar_column, width_of_bars);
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

  QComboBox* direction_ = make_choice("tree direction", {"Top down", "Bottom up"});
  QComboBox* subject_ = make_choice("tree subject", {"All ranks", "One rank", "Two ranks"});
  std::array<QSpinBox*, 2> ranks_{new QSpinBox, new QSpinBox};
  QLabel* note_ = make_label({}, "faint");
  CallTreeModel* model_ = new CallTreeModel(this);
  QTreeView* view_ = new QTreeView;
  std::vector<std::size_t> runs_;  ///< The run of each side in the model.
};

}  // namespace

Panel* make_call_tree_panel(Workspace& workspace) {
  return new CallTreePanel(workspace);
}

}  // namespace landfall::viewer
