pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)
landfall_library(landfall_query SOURCES *.cpp */*.cpp
  PUBLIC landfall_index landfall_load Threads::Threads PRIVATE landfall_otf2_read PkgConfig::OTF2
  PkgConfig::ZSTD fmt::fmt)
target_compile_options(landfall_query PRIVATE ${LANDFALL_COLD_CODE})
# It replaces operator new, which must not be inlined into its callers.
set_source_files_properties(heap.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
