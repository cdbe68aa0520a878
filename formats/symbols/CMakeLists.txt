# The tracer links this too, and loads libdw only when it writes an archive.
find_path(LIBDW_INCLUDE_DIR elfutils/libdwfl.h REQUIRED)
landfall_library(landfall_symbols SOURCES libdw.cpp source_lines.cpp
  PUBLIC landfall_journal ${CMAKE_DL_LIBS})
target_include_directories(landfall_symbols SYSTEM PUBLIC ${LIBDW_INCLUDE_DIR})
target_compile_options(landfall_symbols PRIVATE -fvisibility=hidden -fno-plt)
set_target_properties(landfall_symbols PROPERTIES POSITION_INDEPENDENT_CODE ON)

landfall_library(landfall_debug_files SOURCES debug_files.cpp PUBLIC landfall_symbols)
