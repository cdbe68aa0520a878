// Call trees, and what would be gained by a change.
#include "model/command_line.hpp"
#include "query/answers/answers.hpp"
#include "query/session.hpp"
#include "report/text/prediction.hpp"

namespace landfall::query {
namespace {

report::TreeSide side_of(Study& study, const model::Selection& selection,
                         const model::Progress& progress) {
  const scene::TraceIndex& index = study.drawing(progress);
  return report::tree_side(index, selection.ranks.empty()
                                      ? *study.times_in(selection.time, progress)
                                      : report::times_in(index, selection, progress));
}

Tree tree_of(std::span<const report::TreeSide> sides, report::TreeDirection direction) {
  for (std::size_t at = 0; at < sides.size(); ++at) {
    if (sides[at].ranks == 0) {
      return {.empty_side = at};
    }
  }
  return {report::build_call_tree(sides, direction)};
}

}  // namespace

Tree answer(Study& study, const BuildCallTree& request, const model::Progress& progress) {
  std::vector<report::TreeSide> sides{side_of(study, request.sides.at(0), progress)};
  if (request.sides.size() > 1) {
    sides.push_back(side_of(study, request.sides[1], progress));
  }
  return tree_of(sides, request.direction);
}

NamedSide answer(Study& study, const GetTreeSide& request, const model::Progress& progress) {
  report::TreeSide side = side_of(study, request.selection, progress);
  const model::Definitions& all = study.trace().definitions;
  return {{all.regions, all.sites}, std::move(side.tree), side.ranks, std::move(side.regions)};
}

Tree compare_call_trees(Session& a, const model::Selection& in_a, Session& b,
                        const model::Selection& in_b, report::TreeDirection direction,
                        const model::Progress& progress) {
  std::array<model::Trace, 2> traces;
  std::vector<report::TreeSide> sides;
  std::array named{a.ask(GetTreeSide{in_a}, progress), b.ask(GetTreeSide{in_b}, progress)};
  for (NamedSide& side : named) {
    model::Trace& trace = traces.at(sides.size());
    trace.definitions = std::move(side.definitions);
    sides.push_back({&trace, std::move(side.tree), side.ranks, std::move(side.regions)});
  }
  return tree_of(sides, direction);
}

WhatIfAnswer answer(Study& study, const AskWhatIf& request, const model::Progress& progress) {
  for (const analysis::Speedup& speedup : request.what_if.faster) {
    if (!analysis::has_function(study.trace(), speedup.function)) {
      return {"The trace has no function named " + speedup.function + '.'};
    }
  }
  const analysis::Prediction prediction = study.predict({request.what_if}, progress);
  const bool is_part =
      study.drawing(progress).is_partial() || !study.source().selection.ranks.empty();
  return {report::sentence_on_gain(prediction.measured, prediction.cases.front()),
          is_part ? "This is about the loaded part of the run."
                  : "landfall predict " + model::trace_word(study.source().name()) + ' ' +
                        report::options_of(request.what_if),
          report::caveats(prediction)};
}

Page answer(Study& study, const ListWhatIfs& /*request*/, const model::Progress& progress) {
  const analysis::Prediction prediction = study.predict(analysis::standard_what_ifs(), progress);
  return {{contents_of(report::table_of_cases(prediction))}, report::caveats(prediction)};
}

bool answer(Study& study, const HasFunction& request, const model::Progress& /*progress*/) {
  return analysis::has_function(study.trace(), request.name);
}

}  // namespace landfall::query
