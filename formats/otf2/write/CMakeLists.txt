find_path(LIBDW_INCLUDE_DIR elfutils/libdwfl.h REQUIRED)
landfall_library(landfall_otf2_write SOURCES *.cpp
  PUBLIC landfall_journal
  PRIVATE landfall_model landfall_otf2_errors PkgConfig::OTF2 ${CMAKE_DL_LIBS})
target_include_directories(landfall_otf2_write SYSTEM PRIVATE ${LIBDW_INCLUDE_DIR})
target_compile_options(landfall_otf2_write PRIVATE -fvisibility=hidden -fno-plt)
set_target_properties(landfall_otf2_write landfall_model PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(landfall_otf2_write PRIVATE LANDFALL_VERSION="${PROJECT_VERSION}")
