landfall_library(landfall_otf2_read SOURCES *.cpp */*.cpp
  PUBLIC landfall_planning
  PRIVATE landfall_debug_files landfall_otf2_errors fmt::fmt nlohmann_json::nlohmann_json TBB::tbb)
landfall_hot_code(landfall_otf2_read)
