# An installed prefix needs only libc, so that it works inside any container: lib/landfall/ holds
# copies of the other libraries that `landfall` uses, and of libdw, which the tracer loads too.

# landfall_use_bundled_libraries(TARGET LIB): LIB leads from the target's folder to lib/.
function(landfall_use_bundled_libraries target lib)
  # Without the second property, CMake pads the search path with entries for the current folder.
  set_target_properties(${target} PROPERTIES
    INSTALL_RPATH $ORIGIN/${lib}/landfall BUILD_WITH_INSTALL_RPATH ON)
endfunction()

# Installs the copies, as the component `libraries`.
function(landfall_bundle_libraries program)
  find_library(LIBDW_LIBRARY libdw.so.1 REQUIRED)
  # An empty library whose search path leads the loader to libdw and, being of the older kind, also
  # to what libdw needs in turn.
  set(source ${CMAKE_CURRENT_BINARY_DIR}/bundled-libdw.c)
  file(CONFIGURE OUTPUT ${source} CONTENT "")
  add_library(bundled-libdw MODULE ${source})
  set_target_properties(bundled-libdw PROPERTIES PREFIX "" INSTALL_RPATH $ORIGIN
    BUILD_WITH_INSTALL_RPATH ON LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_options(bundled-libdw PRIVATE LINKER:--disable-new-dtags,--no-as-needed)
  target_link_libraries(bundled-libdw PRIVATE ${LIBDW_LIBRARY})
  add_dependencies(${program} bundled-libdw)
  install(TARGETS bundled-libdw LIBRARY DESTINATION lib/landfall COMPONENT libraries)

  install(CODE "
    if(POLICY CMP0207)
      cmake_policy(SET CMP0207 NEW)
    endif()
    file(GET_RUNTIME_DEPENDENCIES EXECUTABLES \"$<TARGET_FILE:${program}>\"
      LIBRARIES \"${LIBDW_LIBRARY}\" RESOLVED_DEPENDENCIES_VAR libraries
      PRE_EXCLUDE_REGEXES \"^ld(-linux|64)\" \"^lib(c|m|dl|rt|pthread)[.]so\")
    file(INSTALL \${libraries} \"${LIBDW_LIBRARY}\" FOLLOW_SYMLINK_CHAIN
      DESTINATION \"\${CMAKE_INSTALL_PREFIX}/lib/landfall\")"
    COMPONENT libraries)
endfunction()
