// Calls that move no message, but can take so long that they must not be counted as computing.
#include <atomic>

#include "formats/otf2/names.hpp"
#include "tracer/preload/own_work.hpp"
#include "tracer/wrappers/forms.hpp"

namespace landfall::tracer {
namespace {

/// The call itself is not recorded. The trace only notes that reductions may now run the program's
/// code, for any length of time, so that a long one is not taken for a hang.
struct CreateOperator {
  static void run(Mpi& mpi, auto... arguments) {
    static std::atomic_flag is_noted;
    mpi(arguments...);
    if (!is_noted.test_and_set()) {
      const OwnWork own;
      mpi.session.member.definitions->add(
          journal::Property{formats::otf2::rank_property::has_own_reductions, "1"});
    }
  }
};

}  // namespace

LANDFALL_WRAP_LARGE(MPI_Op_create, 3, CreateOperator)
LANDFALL_WRAP_LARGE(MPI_Pack, 7, Timed)
LANDFALL_WRAP_LARGE(MPI_Unpack, 7, Timed)
LANDFALL_WRAP_LARGE(MPI_Pack_external, 7, Timed)
LANDFALL_WRAP_LARGE(MPI_Unpack_external, 7, Timed)
LANDFALL_WRAP_LARGE(MPI_Reduce_local, 5, Timed)
LANDFALL_WRAP(MPI_Alloc_mem, 3, Timed)
LANDFALL_WRAP(MPI_Free_mem, 1, Timed)
LANDFALL_WRAP(MPI_Type_commit, 1, Timed)
LANDFALL_WRAP(MPI_Comm_set_info, 2, Timed)
LANDFALL_WRAP(MPI_Cart_map, 5, Timed)
LANDFALL_WRAP(MPI_Graph_map, 5, Timed)
LANDFALL_WRAP(MPI_Open_port, 2, Timed)
LANDFALL_WRAP(MPI_Close_port, 1, Timed)
LANDFALL_WRAP(MPI_Publish_name, 3, Timed)
LANDFALL_WRAP(MPI_Unpublish_name, 3, Timed)
LANDFALL_WRAP(MPI_Lookup_name, 3, Timed)

}  // namespace landfall::tracer
