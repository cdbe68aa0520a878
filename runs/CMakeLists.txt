landfall_library(landfall_runs SOURCES *.cpp */*.cpp
  PUBLIC landfall_query nlohmann_json::nlohmann_json PRIVATE fmt::fmt)
target_compile_options(landfall_runs PRIVATE ${LANDFALL_COLD_CODE})
# The parser's speed is that of a survey. It appends each character to a string, and unless that is
# inlined it takes the program's first copy of push_back, which is the unoptimised one of CLI11's file.
set(parser_options $<$<CONFIG:Release>:-O2>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  list(APPEND parser_options --param=inline-unit-growth=400 --param=max-inline-insns-single=200)
endif()
set_source_files_properties(document.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "${parser_options}")
