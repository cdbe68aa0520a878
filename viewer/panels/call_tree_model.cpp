#include "viewer/panels/call_tree_model.hpp"

#include "analysis/rates.hpp"
#include "model/wording.hpp"
#include "viewer/core/convert.hpp"
#include "viewer/panels/controls.hpp"
#include "viewer/panels/table.hpp"

namespace landfall::viewer {
namespace {

using model::Duration;
using report::CallTreeId;
using report::CallTreeNode;
using scene::TimePart;

std::string time_text(Duration time) {
  return time == Duration::zero() ? "" : model::format_duration(time);
}

std::string change_text(Duration from, Duration to) {
  return from == to ? "" : (to > from ? '+' : '-') + time_text(std::chrono::abs(to - from));
}

}  // namespace

void CallTreeModel::reset(report::CallTree tree, std::vector<std::string> sides) {
  beginResetModel();
  tree_ = std::move(tree);
  sides_ = std::move(sides);
  longest_ = {};
  for (const CallTreeId child : tree_.front().children) {
    for (const CallTreeNode::Figures& side : tree_[child].sides) {
      longest_ = std::max(longest_, side.parts.total());
    }
  }
  columns_ = {{"Function (~ is sampled)", &CallTreeNode::label, false},
              {"", [](const CallTreeNode&) { return ""; }}};
  if (sides_.size() == 2) {
    add_columns_of_difference();
  } else {
    add_columns_of_one_side();
  }
  endResetModel();
}

void CallTreeModel::add_columns_of_one_side() {
  const scene::TimeParts all = tree_.front().sides[0].parts;
  columns_.push_back(
      {"Time", [](const CallTreeNode& node) { return time_text(node.sides[0].parts.total()); }});
  columns_.push_back({"Share", [all](const CallTreeNode& node) {
                        return model::format_percent(
                            analysis::share(node.sides[0].parts.total(), all.total()));
                      }});
  columns_.push_back(
      {"Own", [](const CallTreeNode& node) { return time_text(node.sides[0].own); }});
  const auto add_part = [&](const char* title, Duration (*of)(const scene::TimeParts&)) {
    if (of(all) > Duration::zero()) {
      columns_.push_back(
          {title, [of](const CallTreeNode& node) { return time_text(of(node.sides[0].parts)); }});
    }
  };
  using Parts = const scene::TimeParts&;
  add_part("Computing", [](Parts parts) { return parts[TimePart::computing]; });
  add_part("Waiting", [](Parts parts) { return parts.waiting() - parts[TimePart::stalled]; });
  add_part("Stalled", [](Parts parts) { return parts[TimePart::stalled]; });
  add_part("MPI's work", [](Parts parts) { return parts.mpi_work(); });
  add_part("File I/O", [](Parts parts) { return parts[TimePart::file]; });
  add_part("Unknown", [](Parts parts) { return parts[TimePart::unknown]; });
  columns_.push_back({"MPI calls", [](const CallTreeNode& node) {
                        return node.sides[0].calls == 0 ? ""
                                                        : model::format_count(node.sides[0].calls);
                      }});
}

void CallTreeModel::add_columns_of_difference() {
  for (const std::size_t side : {0U, 1U}) {
    columns_.push_back({sides_[side], [side](const CallTreeNode& node) {
                          return time_text(node.sides.at(side).parts.total());
                        }});
  }
  const auto add_change = [this](const char* title, Duration (*of)(const scene::TimeParts&)) {
    columns_.push_back({title, [of](const CallTreeNode& node) {
                          return change_text(of(node.sides[0].parts), of(node.sides[1].parts));
                        }});
  };
  add_change("Difference", [](const scene::TimeParts& parts) { return parts.total(); });
  add_change("In computing",
             [](const scene::TimeParts& parts) { return parts[TimePart::computing]; });
  add_change("In waiting", [](const scene::TimeParts& parts) { return parts.waiting(); });
}

const CallTreeNode& CallTreeModel::node(const QModelIndex& index) const {
  return tree_[CallTreeId(index.isValid() ? index.internalId() : 0)];
}

QModelIndex CallTreeModel::index(int row, int column, const QModelIndex& parent) const {
  return hasIndex(row, column, parent)
             ? createIndex(row, column,
                           quintptr{node(parent).children[static_cast<std::size_t>(row)].index()})
             : QModelIndex();
}

QModelIndex CallTreeModel::parent(const QModelIndex& index) const {
  const CallTreeId above = node(index).parent;
  return above.valid() && above != CallTreeId(0)
             ? createIndex(static_cast<int>(tree_[above].place), 0, quintptr{above.index()})
             : QModelIndex();
}

int CallTreeModel::rowCount(const QModelIndex& parent) const {
  return parent.column() > 0 ? 0 : static_cast<int>(node(parent).children.size());
}

int CallTreeModel::columnCount(const QModelIndex& /*parent*/) const {
  return static_cast<int>(columns_.size());
}

QVariant CallTreeModel::data(const QModelIndex& index, int role) const {
  if (role == Qt::ToolTipRole) {
    QStringList lines{shown(node(index).label)};
    for (const Column& column : columns_) {
      if (const std::string text = column.text(node(index)); column.is_number && !text.empty()) {
        lines.append(shown(column.title + ": " + text));
      }
    }
    return plain_tip(lines.join('\n'));
  }
  return role == Qt::DisplayRole
             ? shown(columns_[static_cast<std::size_t>(index.column())].text(node(index)))
         : role == Qt::TextAlignmentRole ? headerData(index.column(), Qt::Horizontal, role)
                                         : QVariant();
}

QVariant CallTreeModel::headerData(int section, Qt::Orientation /*orientation*/, int role) const {
  if (section < 0 || section >= columnCount({})) {
    return {};
  }
  const Column& column = columns_[static_cast<std::size_t>(section)];
  if (role == Qt::TextAlignmentRole) {
    return QVariant::fromValue(Qt::AlignVCenter |
                               (column.is_number ? Qt::AlignRight : Qt::AlignLeft));
  }
  const QString title = shown(column.title);
  return role != Qt::DisplayRole ? QVariant() : column.is_number ? broken_in_two(title) : title;
}

}  // namespace landfall::viewer
