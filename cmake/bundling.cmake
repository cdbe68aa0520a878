# An installed prefix needs only libc, so that it works inside any container: lib/landfall/ holds
# copies of the other libraries that `landfall` uses, and of libdw, which the tracer loads too.

# landfall_use_bundled_libraries(TARGET LIB): LIB leads from the target's folder to lib/.
function(landfall_use_bundled_libraries target lib)
  # Without the second property, CMake pads the search path with entries for the current folder.
  set_target_properties(${target} PROPERTIES
    INSTALL_RPATH $ORIGIN/${lib}/landfall BUILD_WITH_INSTALL_RPATH ON)
  # Only the older kind of search path also serves what those libraries need in turn.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endfunction()

# Installs the copies, as the component `libraries`.
function(landfall_bundle_libraries program)
  find_library(LIBDW_LIBRARY libdw.so.1 REQUIRED)
  install(CODE "
    file(GET_RUNTIME_DEPENDENCIES EXECUTABLES \"$<TARGET_FILE:${program}>\"
      LIBRARIES \"${LIBDW_LIBRARY}\" RESOLVED_DEPENDENCIES_VAR libraries
      PRE_EXCLUDE_REGEXES \"^ld(-linux|64)\" \"^lib(c|m|dl|rt|pthread)[.]so\")
    file(INSTALL \${libraries} \"${LIBDW_LIBRARY}\" FOLLOW_SYMLINK_CHAIN
      DESTINATION \"\${CMAKE_INSTALL_PREFIX}/lib/landfall\")"
    COMPONENT libraries)
endfunction()
