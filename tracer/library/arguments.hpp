// What the tracer may ask about a call's datatypes, statuses and error codes.
#pragma once

#include <cstdint>

#include "tracer/library/mpi.hpp"

namespace landfall::tracer {

/// The size of `count` elements. A call must have accepted the arguments, or is_safe_type the type.
inline std::uint64_t bytes_of(MPI_Count count, MPI_Datatype type) {
  MPI_Count size = 0;
  if (count > 0) {
    OWN(MPI_Type_size_x)(type, &size);
  }
  return static_cast<std::uint64_t>(count * size);
}

inline std::uint64_t bytes_in(const MPI_Status& status) {
#ifdef OPEN_MPI
  // This field is part of Open MPI's binary interface, and reading it is quicker than a call.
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

/// Whether the type's size may be asked for before the program's call has checked it, without
/// raising an error that the call would not.
inline bool is_safe_type(MPI_Datatype type) {
  if constexpr (is_open_mpi) {
    return key_of(type) != 0 && type != MPI_DATATYPE_NULL;
  } else {
    constexpr std::uint64_t predefined_type = 0x4c;
    return key_of(type) >> 24 == predefined_type;
  }
}

/// For a type that is_safe_type accepts.
inline bool is_predefined(MPI_Datatype type) {
  int combiner = MPI_COMBINER_NAMED;
  if constexpr (is_open_mpi) {
    // Where there are large-count types, the older query raises an error for them.
    using LargeQuery = int(MPI_Datatype, MPI_Count*, MPI_Count*, MPI_Count*, MPI_Count*, int*);
    static auto* const large_query =
        reinterpret_cast<LargeQuery*>(find_function("PMPI_Type_get_envelope_c"));
    MPI_Count large = 0;
    int count = 0;
    large_query != nullptr ? large_query(type, &large, &large, &large, &large, &combiner)
                           : OWN(MPI_Type_get_envelope)(type, &count, &count, &count, &combiner);
  }
  return combiner == MPI_COMBINER_NAMED;
}

/// Whether `count` elements leave gaps in memory. Only for arguments that a call has accepted.
inline bool has_gaps(MPI_Count count, MPI_Datatype type) {
  const auto size = static_cast<MPI_Count>(bytes_of(1, type));
  MPI_Count lower_bound = 0;
  MPI_Count span = 0;
  MPI_Count stride = size;
  OWN(MPI_Type_get_true_extent_x)(type, &lower_bound, &span);
  if (count > 1) {
    OWN(MPI_Type_get_extent_x)(type, &lower_bound, &stride);
  }
  return size > 0 && (span != size || stride != size);
}

inline int class_of(int code) {
  int error_class = MPI_SUCCESS;
  if (code != MPI_SUCCESS) {
    OWN(MPI_Error_class)(code, &error_class);
  }
  return error_class;
}

}  // namespace landfall::tracer
