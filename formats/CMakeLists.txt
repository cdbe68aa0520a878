file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

# What is settled before an archive or a job's journals are read.
landfall_library(landfall_planning SOURCES balance.cpp free_memory.cpp room.cpp
  PUBLIC landfall_shards PRIVATE landfall_journal fmt::fmt)

landfall_library(landfall_load SOURCES excerpt.cpp load.cpp no_trace.cpp PUBLIC landfall_planning
  PRIVATE landfall_otf2_read landfall_recovery PkgConfig::OTF2 TBB::tbb)
