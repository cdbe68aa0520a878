// Makes the tracer export only those functions that the MPI library has. Programs test whether a
// function exists, by a weak symbol or with dlsym, and then call it: mpi4py does so for hundreds.
//
// A name that the library lacks is made local in the tracer's own symbol table, so that no look-up
// finds it, and the weak uses that were bound to it before are set to null.
//
// A program can load MPI long after it starts, and test for functions before any wrapper runs. So
// while there is no library, the names newer than MPI 3.1 are hidden. MPI_Init exports those again
// that the library has, and redirects their existing relocations to the wrappers. An address that
// the program has saved elsewhere by then stays untraced.
//
// Where a tracer for each MPI is loaded, the wrong one hides all its names, and so costs nothing.
//
// The entry points for NVTX and Kokkos tools are hidden until the tracer is offered as a tool,
// since a tool of the user's has the same names and may call them. File functions that an older C
// library lacks are hidden too.
#pragma once

#include <string_view>

namespace landfall::tracer {

/// Call it when the tracer is loaded, and again in MPI_Init.
void match_exports_to_library();
void offer_names_beginning(std::string_view start);
/// Whether the program uses the MPI of another tracer, which is loaded too.
bool is_left_to_other_tracer();

}  // namespace landfall::tracer

/// Lists a wrapped function as newer than MPI 3.1, under both of its names.
#define LANDFALL_LIST_AS_NEWER(name) \
  [[gnu::section("landfall_newer"), gnu::used]] static const char* newer_##name = #name;
