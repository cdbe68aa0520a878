# One library for each MPI: liblandfall-NAME.so. liblandfall.so is a link to the default one.
if(NOT LANDFALL_MPIS)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp)
list(FILTER sources EXCLUDE REGEX "/runtime/[^/]*$")
add_custom_target(tracers)
# GCC limits how far inlining may grow a file, and these need all of it.
file(GLOB hot_wrappers wrappers/point_to_point.cpp wrappers/waits.cpp wrappers/collectives.cpp)
# These flatten their functions. In a batch that inlines the whole tracer, which takes minutes.
file(GLOB flattened library/requests.cpp wrappers/files.cpp wrappers/given_requests.cpp
  wrappers/one_sided.cpp)
# These define functions of the C library, which the other files of a batch would then call directly.
file(GLOB in_front_of_libc files/posix.cpp ranges/tool_offer.cpp)
set_source_files_properties(${hot_wrappers} ${flattened} ${in_front_of_libc}
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS files/posix.cpp)
file(STRINGS files/posix.cpp file_functions REGEX "^LANDFALL_FILE_FUNCTION\\(")
list(TRANSFORM file_functions REPLACE "^[A-Z_]+\\(([a-z0-9_]+).*" "\\1")
configure_file(preload/exports.map.in exports.map @ONLY)

# The tracer needs only libc. Any other library may be missing where the job runs, which would keep
# it from starting, or would take the place of a newer copy that the program loads later.
add_library(tracer_runtime INTERFACE)
target_link_options(tracer_runtime INTERFACE LINKER:--wrap=dl_iterate_phdr)  # See unwind_tables.hpp.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  list(TRANSFORM OTF2_LIBRARIES REPLACE ".+" "lib\\0.a" OUTPUT_VARIABLE archives)
  find_library(OTF2_STATIC_LIBRARY NAMES ${archives} HINTS ${OTF2_LIBRARY_DIRS})
  if(NOT OTF2_STATIC_LIBRARY)
    message(FATAL_ERROR "The tracer needs OTF2's static library: configure OTF2 with "
      "--enable-static --with-pic, or Landfall with -DLANDFALL_TRACER=OFF")
  endif()

  file(GLOB runtime CONFIGURE_DEPENDS runtime/*.cpp)
  add_library(landfall_tracer_runtime OBJECT ${runtime})
  set_target_properties(landfall_tracer_runtime PROPERTIES UNITY_BUILD ${LANDFALL_BATCHES})
  target_link_libraries(landfall_tracer_runtime PRIVATE landfall_options)
  target_precompile_headers(landfall_tracer_runtime REUSE_FROM standard_headers)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${runtime})
  set(wrapped __gxx_personality_v0)
  foreach(source IN LISTS runtime)
    file(STRINGS ${source} lines REGEX "^(WITHOUT_CANCELLATION|ON_DESCRIPTOR|REDIRECT)\\(")
    list(TRANSFORM lines REPLACE "^[A-Z_]+\\(([A-Za-z0-9_]+).*" "\\1")
    list(APPEND wrapped ${lines})
  endforeach()
  include(CheckSymbolExists)
  check_symbol_exists(_STAT_VER sys/stat.h LANDFALL_OLD_GLIBC)
  if(LANDFALL_OLD_GLIBC)
    list(APPEND wrapped stat fstatat __fxstat)  # See runtime/old_glibc.cpp.
  endif()
  list(TRANSFORM wrapped PREPEND LINKER:--wrap=)

  target_link_options(tracer_runtime INTERFACE ${wrapped} -nodefaultlibs LINKER:--no-undefined
    LINKER:--gc-sections "LINKER:--whole-archive,${OTF2_STATIC_LIBRARY},--no-whole-archive")
  target_link_libraries(tracer_runtime INTERFACE $<TARGET_OBJECTS:landfall_tracer_runtime>)
  add_dependencies(tracer_runtime landfall_tracer_runtime)
  # Since glibc 2.34, librt and libpthread are part of libc.
  set(CMAKE_CXX_STANDARD_LIBRARIES "-l:libstdc++.a -lgcc -lgcc_eh -lrt -lpthread -lc")
  # Only an optimised build inlines the few functions of libm that fmt calls.
  if(NOT CMAKE_BUILD_TYPE MATCHES "^Rel")
    string(APPEND CMAKE_CXX_STANDARD_LIBRARIES " -lm")
  endif()
else()
  # frame_rule.cpp needs a function that libgcc's shared library lacks.
  target_link_options(tracer_runtime INTERFACE -static-libgcc)
endif()

foreach(mpi IN LISTS LANDFALL_MPIS)
  set(target landfall-${mpi})
  add_library(${target} MODULE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${LANDFALL_BATCHES})
  landfall_use_bundled_libraries(${target} .)
  target_include_directories(${target} SYSTEM PRIVATE ${${mpi}_INCLUDES})
  target_link_libraries(${target} PRIVATE
    tracer_runtime landfall_otf2_write landfall_model Threads::Threads ${CMAKE_DL_LIBS})
  target_precompile_headers(${target} REUSE_FROM standard_headers)
  # Records are stored in small pieces, and reading those back as vectors stalls the CPU.
  target_compile_options(${target} PRIVATE -fvisibility=hidden -fno-plt -fno-tree-slp-vectorize)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
    target_compile_options(${target} PRIVATE -fno-omit-frame-pointer)  # See wrappers_slot.
  endif()
  # exports.cpp takes the number of its own symbols from the System V hash table. Binding a function
  # at its first call would take kilobytes of the program's stack.
  target_link_options(${target} PRIVATE LINKER:--hash-style=both LINKER:-z,now
    LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map LINKER:--as-needed)
  add_dependencies(tracers ${target})
  install(TARGETS ${target} LIBRARY DESTINATION lib COMPONENT landfall)
endforeach()

list(GET LANDFALL_MPIS 0 default)
set(link ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/liblandfall.so)
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
file(CREATE_LINK liblandfall-${default}.so ${link} SYMBOLIC)
install(FILES ${link} DESTINATION lib COMPONENT landfall)
