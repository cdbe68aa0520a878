// Requests for the tables, trees and text of the panels.
#pragma once

#include "analysis/replay/what_if.hpp"
#include "query/requests/charts.hpp"
#include "report/call_tree.hpp"

namespace landfall::query {

struct ListCalls {
  using Reply = TableContents;
  model::TimeRange scope;
};

/// Of very many, it lists those that sort first.
struct ListMessages {
  using Reply = TableContents;
  static constexpr int column_of_sending = 4;

  model::TimeRange scope;
  int column = column_of_sending;
  bool is_ascending = true;
};

struct ListPairs {
  using Reply = TableContents;
  model::TimeRange scope;
  TrafficKind traffic = TrafficKind::messages;
};

struct ListRanks {
  using Reply = TableContents;
};

struct DescribeEvidence {
  using Reply = Page;
  scene::Evidence evidence;
};

struct DescribeRun {
  using Reply = Page;
};

struct Details {
  std::string title;
  TableContents table;
  std::vector<std::string> source;  ///< Numbered lines. Empty if the file or its line is not there.
  std::uint32_t marked_line = 0;    ///< Within those.
};

struct Describe {
  using Reply = Details;
  std::variant<scene::Item, analysis::WaitChain> subject;
};

struct Tree {
  report::CallTree nodes = report::CallTree(1);
  std::optional<std::size_t> empty_side;  ///< It has no time on record, so there is no tree.
};

/// Of one side or two.
struct BuildCallTree {
  using Reply = Tree;
  std::vector<model::Selection> sides;
  report::TreeDirection direction = report::TreeDirection::top_down;
};

/// A report::TreeSide with the names that it needs, to be joined with that of another run.
struct NamedSide {
  model::Definitions definitions;
  analysis::TimeTree tree;
  std::size_t ranks = 0;
  analysis::RegionTimes regions;
};

struct GetTreeSide {
  using Reply = NamedSide;
  model::Selection selection;
};

struct Forecast {
  std::string answer;
  std::string command;
  std::vector<std::string> caveats;
};

struct AskWhatIf {
  using Reply = Forecast;
  analysis::WhatIf what_if;
};

struct HasFunction {
  using Reply = bool;
  std::string name;
};

}  // namespace landfall::query
