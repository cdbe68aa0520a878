// What `landfall compare` prints.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/compare/comparison.hpp"
#include "report/exports/output.hpp"
#include "report/row_budget.hpp"
#include "report/text/text.hpp"
#include "runs/compare/check.hpp"
#include "runs/compare/restore.hpp"

namespace landfall::runs::compare {

/// The first run of a side, whose details are compared.
struct Subject {
  std::string name;
  index::Figures figures;
  std::optional<Saved> saved;  ///< Where the figures come from a summary.
};

struct Result {
  Subject a;
  Subject b;
  analysis::Comparison comparison;
  Check check;
};

std::string text_of(const Result& result, const report::TextStyle& style);
/// packaging/schemas/compare.schema.json describes it.
void write_json(const Result& result, report::Output& output, report::Extent extent);

/// Sentences on why a difference may mislead.
std::vector<std::string> caveats(const Result& result);
/// Why a check with a limit has its answer: "b takes 12.0% more time than a, over the limit of 5%".
std::string reason_for(const Check& check);

}  // namespace landfall::runs::compare
