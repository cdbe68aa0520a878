// A finding's evidence for people to read. The JSON summary has the same facts under their names.
#pragma once

#include <string>
#include <vector>

#include "report/findings/finding_text.hpp"
#include "report/text/table.hpp"

namespace landfall::report {

/// Sentences that together state all of the finding's facts.
std::vector<std::string> evidence_sentences(const FindingText& finding);
std::vector<Table> evidence_tables(const FindingText& finding, std::size_t most_rows);

/// The patterns of those sentences, for FindingText::patterns. In a pattern,
///   {name}        is the fact's value,
///   {name|noun}   is its count with that noun, and
///   {name=value}  is nothing, but must hold. A flag's values are "yes" and "no".
/// A pattern is passed over where one of its facts is absent or empty, and where it has several
/// that earlier ones have all stated.
std::vector<std::string_view> evidence_patterns(const analysis::findings::Figures& figures);

}  // namespace landfall::report
