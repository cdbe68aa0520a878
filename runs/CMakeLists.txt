landfall_library(landfall_runs SOURCES *.cpp */*.cpp
  PUBLIC landfall_query nlohmann_json::nlohmann_json PRIVATE fmt::fmt)
target_compile_options(landfall_runs PRIVATE ${LANDFALL_COLD_CODE})
# The parser's speed is that of a survey.
set_source_files_properties(document.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
