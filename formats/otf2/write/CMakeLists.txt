landfall_library(landfall_otf2_write SOURCES *.cpp
  PUBLIC landfall_journal landfall_symbols PkgConfig::OTF2
  PRIVATE landfall_model landfall_otf2_errors)
target_compile_options(landfall_otf2_write PRIVATE -fvisibility=hidden -fno-plt)
set_target_properties(landfall_otf2_write landfall_model PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(landfall_otf2_write PRIVATE LANDFALL_VERSION="${PROJECT_VERSION}")
# It flattens its loop. In a batch that inlines the whole library, which takes minutes.
set_source_files_properties(thread_converter.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
