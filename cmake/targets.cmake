# What all of Landfall's targets share: includes from the project's root, and strict warnings.
add_library(landfall_options INTERFACE)
target_include_directories(landfall_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(landfall_options INTERFACE
  $<$<COMPILE_LANGUAGE:C,CXX>:-Wall -Wextra -Wconversion -Wno-missing-field-initializers>
  $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-sign-conversion>
  $<$<AND:$<COMPILE_LANGUAGE:C,CXX>,$<BOOL:${LANDFALL_WERROR}>>:-Werror>)
# The tracer and Qt need -fPIC, and one precompiled header serves all only if all have it. Nothing
# replaces our functions at load time, so they can still be inlined.
target_compile_options(landfall_options INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-fPIC -fno-semantic-interposition>)
# A forged index or reply can hold any times. Their sums may then be nonsense, but not undefined.
target_compile_options(landfall_options INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fwrapv>)
# GCC collects no garbage below this many kB, which most files never reach.
target_compile_options(landfall_options INTERFACE
  $<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=524288>)

# For code that runs once, or at a person's pace: it builds sooner, and is still inlined.
set(LANDFALL_COLD_CODE $<$<CONFIG:Release>:-O1>)
# -O2 implies these on x86, and since GCC 13 a precompiled header is refused without them.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag("-munroll-only-small-loops -mvzeroupper" LANDFALL_HAS_TUNING_OF_O2)
if(LANDFALL_HAS_TUNING_OF_O2)
  list(APPEND LANDFALL_COLD_CODE
    $<$<CONFIG:Release>:-munroll-only-small-loops> $<$<CONFIG:Release>:-mvzeroupper>)
endif()

# For a library of passes over every event. In a batch of files, GCC's budget for inlining runs out
# long before the small functions that read a row.
function(landfall_hot_code name)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_BUILD_TYPE STREQUAL "Release")
    target_compile_options(${name} PRIVATE --param=inline-unit-growth=200
      --param=max-inline-insns-single=200 --param=max-inline-insns-auto=30
      --param=early-inlining-insns=14)
    # A precompiled header would bring back the parameters with which it was made.
    set_target_properties(${name} PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
  endif()
endfunction()

include(${CMAKE_CURRENT_LIST_DIR}/precompiled_headers.cmake)

# Files are compiled in batches, which halves the time, since they instantiate the same templates.
# So a name that is local to one file must be unique in its library.
option(LANDFALL_BATCHES "Compile several files as one" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 24 CACHE STRING "The most files in a batch; 0 for no limit")
# GCC takes the files of a batch for headers, where a member of a local type would be a fault.
target_compile_options(landfall_options INTERFACE
  $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)

# landfall_library(NAME SOURCES glob... [PUBLIC target...] [PRIVATE target...] [HEADERS target])
# HEADERS names other precompiled headers than the standard ones.
function(landfall_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADERS" "SOURCES;PUBLIC;PRIVATE")
  if(NOT arg_HEADERS)
    set(arg_HEADERS standard_headers)
  endif()
  file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES})
  add_library(${name} STATIC ${sources})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ${LANDFALL_BATCHES})
  target_link_libraries(${name} PUBLIC landfall_options ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  target_precompile_headers(${name} REUSE_FROM ${arg_HEADERS})
endfunction()
