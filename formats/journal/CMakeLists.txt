landfall_library(landfall_journal SOURCES */*.cpp)
set_target_properties(landfall_journal PROPERTIES POSITION_INDEPENDENT_CODE ON)
