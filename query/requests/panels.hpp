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
  scene::MessageSet among;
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
  model::SiteId site;          ///< The frame whose source is shown first.
  bool is_about_code = false;  ///< Whether one would expect a source at all.
};

struct Describe {
  using Reply = Details;
  std::variant<scene::Item, analysis::WaitChain> subject;
};

struct SourceText {
  std::string title;
  std::string note;                ///< Why there are no lines, or why they may mislead.
  std::vector<std::string> lines;  ///< Numbered.
  std::uint32_t marked_line = 0;   ///< Within those.
};

/// On the host where the trace is read.
struct ReadSource {
  using Reply = SourceText;
  model::SiteId site;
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

struct WhatIfAnswer {
  std::string answer;
  std::string command;
  std::vector<std::string> caveats;
};

struct AskWhatIf {
  using Reply = WhatIfAnswer;
  analysis::WhatIf what_if;
};

/// The table of `landfall predict`. Its rows after the first are analysis::standard_what_ifs.
struct ListWhatIfs {
  using Reply = Page;
};

struct HasFunction {
  using Reply = bool;
  std::string name;
};

}  // namespace landfall::query
