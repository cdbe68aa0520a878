// All that a window or a command can ask of a run. Each request names the type of its reply. Both
// are plain values, so they mean the same within one process and over a connection.
#pragma once

#include "query/requests/commands.hpp"
#include "query/requests/panels.hpp"

namespace landfall::query {

/// The first of all requests reads the trace or its index.
struct GetOutline {
  using Reply = Outline;
  bool waits_for_analysis = false;
};

using Request =
    std::variant<GetOutline, DrawFrame, PointAtFrame, Navigate, Search, DrawChart, PointAtChart,
                 ListCalls, ListMessages, ListPairs, ListRanks, DescribeEvidence, DescribeRun,
                 Describe, BuildCallTree, GetTreeSide, AskWhatIf, HasFunction, Summarise, Predict,
                 Render, GetFigures, ReadSource, ListWhatIfs, CountArrivals>;
using Reply = std::variant<Outline, Frame, Pointed, Destination, scene::Match, scene::Scene,
                           TableContents, Page, Details, Tree, NamedSide, WhatIfAnswer, bool,
                           Printout, Picture, PackedFigures, SourceText, scene::ArrivalCurve>;

}  // namespace landfall::query
