// Names for frames and call paths. No address is shown where a name is known.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/code/call_site.hpp"
#include "analysis/code/telling_frames.hpp"
#include "report/row_budget.hpp"

namespace landfall::report {

/// "PCG::solve", or without a symbol "libapp.so+0x2a".
std::string short_name(const model::Site& site);
/// "halo.c:58", or without debug information the short name.
std::string brief_label(const model::Site& site);
/// "exchange (halo.c:58)", or as much of that as is known.
std::string frame_label(const model::Site& site);

enum class SiteDetail : std::uint8_t {
  brief,  ///< For a sentence: only file and line, if the call is made on that line.
  named,  ///< Each line has its function.
  full,   ///< With the outer frames too, of which the middle may be left out.
};

/// "halo.c:58", "PCG::solve > lduMatrix::Amul". Empty for a path without frames.
std::string place_name(const analysis::TellingFrames& frames, model::PathId path,
                       SiteDetail detail = SiteDetail::brief);

/// Every frame that tells a reader something: "main (app.c:9) > exchange (halo.c:58)".
/// Unless `extent` is all, "..." stands for the middle of a stack of many lines.
std::string stack_name(const model::Definitions& definitions, model::PathId path,
                       Extent extent = Extent::all);

/// "MPI_Barrier at halo.c:58", "MPI_Send in CommBrick::exchange", or, where frames further in are
/// left out, "MPI_Waitall under PCG::solve". The function alone for a path without frames.
std::string describe(const analysis::TellingFrames& frames, analysis::CallSite site,
                     SiteDetail detail = SiteDetail::brief);

/// Ever shorter descriptions, for a column that is too narrow for the full one.
std::vector<std::string> shorter_descriptions(const analysis::TellingFrames& frames,
                                              analysis::CallSite site);

}  // namespace landfall::report
