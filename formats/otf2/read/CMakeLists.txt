landfall_library(landfall_otf2_read SOURCES *.cpp */*.cpp
  PUBLIC landfall_planning
  PRIVATE landfall_debug_files landfall_otf2_errors fmt::fmt nlohmann_json::nlohmann_json TBB::tbb)
target_compile_options(landfall_otf2_read PRIVATE ${LANDFALL_HOT_CODE})
