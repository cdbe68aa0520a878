#include "model/code_kinds.hpp"

#include <gtest/gtest.h>

#include "model/path_interner.hpp"

namespace landfall::model {
namespace {

struct NamedFrame {
  const char* function;
  const char* module;
};

constexpr const char* app = "/home/me/app";
constexpr const char* libc = "/lib/libc.so.6";
constexpr const char* libgomp = "/lib/libgomp.so.1.0.0";
constexpr const char* libmpi = "/lib/libmpi.so.40";

/// Under `main`, from the outside inwards.
CodeKind kind_under_main(std::initializer_list<NamedFrame> frames) {
  Definitions definitions;
  PathInterner paths(definitions);
  PathId path = paths.path({}, paths.site({.function = "main", .module = app}));
  for (const auto [function, module] : frames) {
    path = paths.path(path, paths.site({.function = function, .module = module}));
  }
  return definitions.kind_of(path);
}

TEST(CodeKinds, FormattingIsFileWorkOnlyUnderAFunctionThatWrites) {
  for (const char* name :
       {"fprintf", "__fprintf_chk", "__GI__IO_fwrite", "__GI___libc_write", "pwrite64"}) {
    EXPECT_EQ(kind_under_main({{name, libc}, {"__printf_fp_l", libc}}), CodeKind::files) << name;
  }
  EXPECT_EQ(kind_under_main({{"snprintf", libc}, {"__vfprintf_internal", libc}}), CodeKind::text);
  EXPECT_EQ(kind_under_main({{"write", app}}), CodeKind::own);
  EXPECT_EQ(
      kind_under_main({{"H5Dwrite", "/lib/libhdf5_openmpi.so.103"}, {"deflate", "/lib/libz.so.1"}}),
      CodeKind::files);
}

TEST(CodeKinds, ALibraryIsNoPartOfTheSystemForBeginningLikeOne) {
  for (const char* name : {"librt.so.1", "libdl-2.28.so", "ld-linux-x86-64.so.2", "ld-2.28.so"}) {
    EXPECT_EQ(kind_of_code({.module = name}), CodeKind::system) << name;
  }
  for (const char* name : {"librttov.so", "libdlpoly.so", "ld-solver", "libpthreadpool.so"}) {
    EXPECT_EQ(kind_of_code({.module = name}), CodeKind::own) << name;
  }
}

TEST(CodeKinds, AThreadIsInTheRuntimeOnlyUntilItRunsAnyWork) {
  EXPECT_EQ(kind_under_main({{"GOMP_parallel", libgomp}, {"", libgomp}}), CodeKind::openmp);
  EXPECT_EQ(kind_under_main({{"", "/lib/libomp.so.5"}, {"sched_yield", libc}}), CodeKind::openmp);
  EXPECT_EQ(kind_under_main({{"gomp_barrier_wait_end", app}}), CodeKind::openmp);
  EXPECT_EQ(kind_under_main({{"GOMP_parallel", libgomp}, {"f._omp_fn.0", app}}), CodeKind::own);
  EXPECT_EQ(kind_under_main({{"GOMP_parallel", libgomp}, {"", "/lib/libopenblasp-r0.3.so"}}),
            CodeKind::library);
}

TEST(CodeKinds, MpisClockIsNoCostOfCommunicating) {
  EXPECT_EQ(kind_under_main({{"PMPI_Comm_size", libmpi}}), CodeKind::mpi);
  EXPECT_EQ(kind_under_main({{"PMPI_Wtime", libmpi}, {"", libmpi}}), CodeKind::mpi_clock);
  EXPECT_EQ(kind_under_main({{"", "/p/mpi4py/MPI.cpython-311.so"}, {"PMPI_Wtime", libmpi}}),
            CodeKind::mpi_clock);
  EXPECT_EQ(kind_under_main({{"mpi_setup", app}}), CodeKind::own);
}

TEST(CodeKinds, WhatADriverCallsIsTheDevicesUpToACallbackOfTheUsers) {
  EXPECT_EQ(kind_under_main({{"cuCtxSynchronize", "/lib/libcuda.so.1"}, {"read", libc}}),
            CodeKind::device);
  EXPECT_EQ(kind_under_main({{"", "/lib/libcuda.so.1"}, {"on_done", app}}), CodeKind::own);
}

}  // namespace
}  // namespace landfall::model
