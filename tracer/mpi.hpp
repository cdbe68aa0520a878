// The MPI library that the program uses. The tracer is not linked to it: it finds every function
// and predefined handle at run time, so it loads no second MPI into any process.
#pragma once

#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

#include <cstdint>
#include <string>
#include <type_traits>

#include "formats/journal/records.hpp"

namespace landfall::tracer {

namespace journal = formats::journal;
using journal::Tick;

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

// Open MPI 5 has MPI 4's calls, but for the large-count ones, and still calls itself MPI 3.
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

/// The size of `count` elements. Only for arguments that a call has accepted, or see is_safe_type.
inline std::uint64_t bytes_of(MPI_Count count, MPI_Datatype type) {
  MPI_Count size = 0;
  if (count > 0) {
    OWN(MPI_Type_size_x)(type, &size);
  }
  return static_cast<std::uint64_t>(count * size);
}

inline std::uint64_t bytes_in(const MPI_Status& status) {
#ifdef OPEN_MPI
  // Part of its binary interface, and quicker than asking.
  return status._ucount;
#else
  MPI_Count bytes = 0;
  OWN(MPI_Get_elements_x)(&status, MPI_BYTE, &bytes);
  return static_cast<std::uint64_t>(bytes);
#endif
}

inline bool was_cancelled(const MPI_Status& status) {
  int cancelled = 0;
  OWN(MPI_Test_cancelled)(&status, &cancelled);
  return cancelled != 0;
}

/// Whether asking for its size can raise no error that the program's own call would not meet first.
inline bool is_safe_type(MPI_Datatype type) {
  if constexpr (is_open_mpi) {
    return key_of(type) != 0 && type != MPI_DATATYPE_NULL;
  } else {
    constexpr std::uint64_t predefined_type = 0x4c;
    return key_of(type) >> 24 == predefined_type;
  }
}

inline int class_of(int code) {
  int error_class = MPI_SUCCESS;
  if (code != MPI_SUCCESS) {
    OWN(MPI_Error_class)(code, &error_class);
  }
  return error_class;
}

}  // namespace landfall::tracer
