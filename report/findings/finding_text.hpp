// A finding in words: a function of its figures, and of what every shard knows of the trace.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "analysis/analysis.hpp"

namespace landfall::report {

/// A Duration is exported in seconds, and its name then ends in "_s".
using Value = std::variant<bool, std::uint64_t, double, model::Duration, std::string,
                           std::vector<model::Rank>>;

struct Fact {
  std::string name;  ///< snake_case
  Value value;
};

/// Rows of facts with the same names, such as one for each host.
struct FactTable {
  std::string name;  ///< snake_case, and unlike that of any fact.
  std::vector<std::vector<Fact>> rows;
};

struct FindingText {
  std::string title;    ///< A few words: "Messages complete inside MPI_Barrier".
  std::string summary;  ///< Plain sentences with this run's numbers. No line breaks or markup.
  std::string advice;
  std::vector<Fact> evidence;
  std::vector<FactTable> tables;  ///< More evidence.
  /// The condition that follows a gain: "if the work were even". For a kind of finding without a
  /// gain, the reason why it has none.
  std::string on_gain;
  std::string remark;  ///< A sentence for a remark that needs more than its title and its gain.
  std::vector<std::string_view> patterns;  ///< Put the evidence into sentences: see evidence.hpp.
};

FindingText text_of(const model::Trace& trace, const analysis::findings::Finding& finding);

/// A shell command, in two parts between which a line may break.
struct ViewCommand {
  std::string start;    ///< "landfall view landfall-trace"
  std::string options;  ///< "--begin 270ms --end 312ms --ranks 0-1"
};

/// The command that loads only the instance's excerpt of the trace at `path`.
ViewCommand view_command(const std::string& path, const analysis::findings::Instance& instance);

/// Sentences on the questions that the trace cannot answer, one entry for each blind spot.
std::vector<std::string> unanswered(const analysis::Analysis& analysis);

}  // namespace landfall::report
