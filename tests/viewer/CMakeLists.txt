landfall_pytests()

find_package(Qt6 QUIET COMPONENTS Test)
if(TARGET landfall_viewer AND Qt6Test_FOUND)
  landfall_unit_test(viewer_test SOURCES *.cpp
    LIBRARIES landfall_viewer landfall_test_support Qt6::Test)
  target_compile_definitions(viewer_test PRIVATE PYTHON="${LANDFALL_PYTHON}"
    LANDFALL_PROGRAM="$<TARGET_FILE:landfall>"
    SMALL_TRACE_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/small_trace.py")
  add_dependencies(viewer_test landfall)
endif()
