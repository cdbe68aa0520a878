// The work behind each request.
#pragma once

#include "query/answers/charts.hpp"
#include "query/answers/commands.hpp"

namespace landfall::query {

/// The outline for a preview, which lacks all that needs the analysis.
Outline outline_of(const scene::TraceIndex& index);
Outline outline_of(Study& study, const model::Progress& progress);

Frame draw_frame(const scene::TraceIndex& index, const DrawFrame& request,
                 const model::Progress& progress);
Pointed answer(Study& study, const PointAtFrame& request, const model::Progress& progress);
Destination answer(Study& study, const Navigate& request, const model::Progress& progress);
scene::Match answer(Study& study, const Search& request, const model::Progress& progress);

TableContents answer(Study& study, const ListCalls& request, const model::Progress& progress);
TableContents answer(Study& study, const ListMessages& request, const model::Progress& progress);
TableContents answer(Study& study, const ListPairs& request, const model::Progress& progress);
TableContents answer(Study& study, const ListRanks& request, const model::Progress& progress);

Page answer(Study& study, const DescribeEvidence& request, const model::Progress& progress);
Page answer(Study& study, const DescribeRun& request, const model::Progress& progress);
Details answer(Study& study, const Describe& request, const model::Progress& progress);
SourceText answer(Study& study, const ReadSource& request, const model::Progress& progress);

Tree answer(Study& study, const BuildCallTree& request, const model::Progress& progress);
NamedSide answer(Study& study, const GetTreeSide& request, const model::Progress& progress);
WhatIfAnswer answer(Study& study, const AskWhatIf& request, const model::Progress& progress);
Page answer(Study& study, const ListWhatIfs& request, const model::Progress& progress);
bool answer(Study& study, const HasFunction& request, const model::Progress& progress);

}  // namespace landfall::query
