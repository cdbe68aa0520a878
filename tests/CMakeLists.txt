find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(benchmark REQUIRED)
# The system's Python comes first: it is the one that has the distribution's pytest, otf2 and mpi4py.
find_program(LANDFALL_PYTHON python3 HINTS /usr/bin REQUIRED)

# Test programs stay out of bin/, which holds only what is installed.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
set(LANDFALL_FOREIGN_TRACES ${PROJECT_SOURCE_DIR}/../shared/traces CACHE PATH
  "Folder of other tools' OTF2 archives; the tests that need it skip when it is absent")
set(test_environment
  LANDFALL_BUILD=${PROJECT_BINARY_DIR}
  LANDFALL_FIXTURES=${CMAKE_CURRENT_SOURCE_DIR}/fixtures
  LANDFALL_FOREIGN_TRACES=${LANDFALL_FOREIGN_TRACES}
  PYTHONDONTWRITEBYTECODE=1
  RC_PARAMS=seed=1)

landfall_precompiled_headers(test_headers <random> <gmock/gmock.h> <gtest/gtest.h>)
target_link_libraries(test_headers PRIVATE GTest::gmock)
target_compile_options(test_headers PRIVATE -O0)

include(side_by_side.cmake)

# landfall_test(NAME TIMEOUT command...): a CTest test. Unless it is listed in side_by_side.cmake,
# no other runs meanwhile.
function(landfall_test name timeout)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT ${timeout})
  if(";${side_by_side}" MATCHES ";${name}=([0-9]+)")
    set_tests_properties(${name} PROPERTIES COST ${CMAKE_MATCH_1})
  else()
    set_tests_properties(${name} PROPERTIES RUN_SERIAL ON)
  endif()
endfunction()

# landfall_unit_test(NAME SOURCES glob... LIBRARIES target...): one GoogleTest program.
function(landfall_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES})
  add_executable(${name} ${sources})
  # Optimising the test macros would double the build time and find nothing more.
  target_compile_options(${name} PRIVATE -O0)
  target_precompile_headers(${name} REUSE_FROM test_headers)
  target_link_libraries(${name} PRIVATE
    landfall_options ${arg_LIBRARIES} GTest::gmock GTest::gtest_main rapidcheck)
  landfall_test(${name} 600 ${name})
endfunction()

function(landfall_pytest name)
  landfall_test(${name} 1200 ${LANDFALL_PYTHON} -m pytest -q ${ARGN})
  # pytest's last line begins so only if nothing in the file has run.
  set_tests_properties(${name} PROPERTIES
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped(, [0-9]+ deselected)? in ")
endfunction()

# Makes a CTest test of each test_*.py in the current folder. In a file that runs side by side, the
# cases that are marked `alone` become a second test.
function(landfall_pytests)
  file(GLOB files CONFIGURE_DEPENDS test_*.py)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  foreach(file IN LISTS files)
    cmake_path(GET file STEM stem)
    set(name ${folder}/${stem})
    set(marks "")
    if(";${side_by_side}" MATCHES ";${name}=")
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
      file(STRINGS ${file} marks REGEX "pytest\\.mark\\.alone")
    endif()
    if(marks)
      landfall_pytest(${name} ${file} -m "not alone")
      landfall_pytest(${name}/alone ${file} -m alone)
    else()
      landfall_pytest(${name} ${file})
    endif()
  endforeach()
endfunction()

file(GLOB_RECURSE lists CONFIGURE_DEPENDS */CMakeLists.txt)
list(REMOVE_ITEM lists ${CMAKE_CURRENT_LIST_FILE})
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
