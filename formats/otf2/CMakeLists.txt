# The preload library links this too, so it needs nothing but libotf2.
landfall_library(landfall_otf2_errors SOURCES errors.cpp PUBLIC PkgConfig::OTF2)
set_target_properties(landfall_otf2_errors PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
