// The MPI library that the program uses. The tracer is not linked to it: it finds every function
// and predefined handle at run time, so it loads no second MPI into any process.
#pragma once

#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

#include <cstdint>
#include <string>
#include <type_traits>

#include "formats/journal/layout/records.hpp"

namespace landfall::tracer {

namespace journal = formats::journal;
using journal::Tick;

/// Loads nothing, and runs no library's constructors.
bool is_library_loaded();
/// Whether the library and this tracer are both for Open MPI, or both not. It calls no MPI
/// function.
bool is_library_of_own_family();
/// The MPI library's own definition; null if it has none.
void* find_in_library(const char* name);
/// The next definition of a function after the tracer's own; null if there is none.
void* find_function(const char* name);
/// A variable of the MPI library, or the program's copy of it; null if there is none.
void* find_variable(const char* name);

/// "Open MPI 4.1.4". It may be asked before MPI_Init.
std::string library_name();
/// Whether the library has the binary interface that this tracer was compiled for.
bool library_fits();

/// The tracer's own way to call MPI, which its wrappers never see: OWN(MPI_Comm_rank)(comm, &rank).
#define OWN(name)                                                                           \
  ([] {                                                                                     \
    static const auto function =                                                            \
        reinterpret_cast<decltype(&P##name)>(::landfall::tracer::find_function("P" #name)); \
    return function;                                                                        \
  }())

#ifdef OPEN_MPI
inline constexpr bool is_open_mpi = true;

#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global)                                 \
  ([] {                                                                      \
    static void* const address = ::landfall::tracer::find_variable(#global); \
    return static_cast<type>(address);                                       \
  }())
#else
inline constexpr bool is_open_mpi = false;
#endif

// Open MPI 5 has all of MPI 4's calls except the large-count ones, but still reports MPI 3.
#define LANDFALL_HAS_LARGE_COUNTS (MPI_VERSION >= 4)
#if MPI_VERSION >= 4 || (defined(OPEN_MPI) && OMPI_MAJOR_VERSION >= 5)
#define LANDFALL_HAS_MPI_4 1
#else
#define LANDFALL_HAS_MPI_4 0
#endif

/// A handle as a number, be it a pointer (Open MPI) or an int (MPICH).
template <class Handle>
std::uint64_t key_of(Handle handle) {
  if constexpr (std::is_pointer_v<Handle>) {
    return reinterpret_cast<std::uintptr_t>(handle);
  } else {
    return static_cast<std::uint32_t>(handle);
  }
}

}  // namespace landfall::tracer
