// Which locations make up which process, and which processes are the ranks of MPI_COMM_WORLD.
#pragma once

#include <vector>

#include "formats/otf2/read/check/precheck.hpp"
#include "formats/otf2/read/definitions/global_definitions.hpp"
#include "model/trace.hpp"

namespace landfall::formats::otf2 {

struct Location {
  OTF2_LocationRef id = 0;
  std::string name;
  OTF2_LocationType type = OTF2_LOCATION_TYPE_UNKNOWN;
  std::uint64_t declared_events = 0;  ///< Many tools get it wrong.

  // From the pre-check.
  Precheck definitions;
  Precheck events;
  TickRange times;      ///< Of its first and last event, after clock correction.
  std::string problem;  ///< Names the file that is damaged, and says how.

  bool has_events() const { return events.records > 0; }
};

struct ProcessLayout {
  model::Rank rank;  ///< Invalid outside MPI_COMM_WORLD.
  OTF2_LocationGroupRef group = OTF2_UNDEFINED_LOCATION_GROUP;
  bool selected = true;
  bool local = true;                ///< False if its files are another shard's to read.
  std::vector<Location> locations;  ///< The main thread first.
};

/// Adds an empty, named process to `trace` for each one that it returns: ranks first, in order.
/// `has_mpi_calls` decides whether processes are ranks when the definitions name no world.
std::vector<ProcessLayout> lay_out(const Archive& archive, const GlobalDefinitions& all,
                                   bool has_mpi_calls, model::Trace& trace);

/// The process of the layout's element `index`.
model::Process& process_at(model::Trace& trace, std::size_t index);

/// Some tools leave the paradigm of their MPI groups open.
constexpr bool may_be_mpi(OTF2_Paradigm paradigm) {
  return paradigm == OTF2_PARADIGM_MPI || paradigm == OTF2_PARADIGM_UNKNOWN ||
         paradigm == OTF2_PARADIGM_NONE;
}

}  // namespace landfall::formats::otf2
