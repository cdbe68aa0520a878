# Parsing the standard library takes half of a typical file's time to build, and Qt or GoogleTest
# takes more, so each is parsed once. Files still include what they use: scripts/lint reads them
# without these headers. Project headers stay out, since they gain little and change often.
#
# GCC refuses a precompiled header that was built with a different -fPIC, or with -O0 on one side
# only. A file with such flags of its own needs SKIP_PRECOMPILE_HEADERS.

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # <string> turns these off for its own code, where they are false alarms, but GCC forgets the
  # pragmas of a precompiled header.
  target_compile_options(landfall_options INTERFACE
    $<$<COMPILE_LANGUAGE:CXX>:-Wno-array-bounds -Wno-stringop-overflow -Wno-stringop-overread>)
else()
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()

set(LANDFALL_STANDARD_HEADERS
  <algorithm> <array> <atomic> <bit> <charconv> <chrono> <cmath> <cstdint> <cstring> <deque>
  <filesystem> <functional> <map> <memory> <mutex> <numeric> <optional> <set> <span> <sstream>
  <stdexcept> <stop_token> <string> <string_view> <thread> <tuple> <unordered_map> <unordered_set>
  <utility> <variant> <vector>)

# landfall_precompiled_headers(NAME header...): a target that others can name after REUSE_FROM,
# with the standard headers and the given ones.
function(landfall_precompiled_headers name)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "")
  add_library(${name} OBJECT ${source})
  target_link_libraries(${name} PRIVATE landfall_options)
  target_precompile_headers(${name} PRIVATE ${LANDFALL_STANDARD_HEADERS} ${ARGN})
  if(CMAKE_VERSION VERSION_GREATER_EQUAL 4)
    # It warns of each target that names disabled headers, even if that target uses none itself.
    set_target_properties(${name} PROPERTIES DISABLE_PRECOMPILE_HEADERS OFF)
  endif()
endfunction()

landfall_precompiled_headers(standard_headers)
