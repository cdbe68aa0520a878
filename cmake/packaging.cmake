# What is installed beside the programs, and the Debian packages that CPack makes of it all.
# The component `landfall` needs neither Qt nor MPI. `viewer` needs Qt, and `openmpi` and `mpich`
# each their MPI.

set(packaging ${PROJECT_SOURCE_DIR}/packaging)
set(share ${CMAKE_INSTALL_DATADIR})
set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

configure_file(${packaging}/landfall.1.in landfall.1 @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/landfall.1
  DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT landfall)
install(FILES ${packaging}/landfall.bash RENAME landfall
  DESTINATION ${share}/bash-completion/completions COMPONENT landfall)
install(DIRECTORY ${packaging}/schemas/ DESTINATION ${share}/landfall COMPONENT landfall)
install(PROGRAMS ${packaging}/slurm/task-prolog ${packaging}/slurm/keep-summaries
  DESTINATION ${share}/landfall/slurm COMPONENT landfall)
install(FILES ${packaging}/slurm/site.conf DESTINATION ${share}/landfall/slurm COMPONENT landfall)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${share}/doc/landfall COMPONENT landfall)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
  DESTINATION ${share}/doc/landfall COMPONENT landfall)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE RENAME copyright
  DESTINATION ${share}/doc/landfall COMPONENT landfall)

landfall_bundle_libraries(landfall)

if(TARGET landfall-view)
  install(FILES ${packaging}/landfall.desktop DESTINATION ${share}/applications COMPONENT viewer)
  install(FILES ${packaging}/landfall.svg
    DESTINATION ${share}/icons/hicolor/scalable/apps COMPONENT viewer)
  install(FILES ${packaging}/landfall-otf2.xml DESTINATION ${share}/mime/packages COMPONENT viewer)
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE RENAME copyright
    DESTINATION ${share}/doc/landfall-viewer COMPONENT viewer)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Landfall authors" CACHE STRING "The packages' maintainer")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_LANDFALL_PACKAGE_NAME landfall)
# It is loaded with dlopen, for source lines, so dpkg-shlibdeps does not see it.
set(CPACK_DEBIAN_LANDFALL_PACKAGE_DEPENDS libdw1)
set(CPACK_DEBIAN_LANDFALL_PACKAGE_SUGGESTS "landfall-viewer, openssh-client")
set(CPACK_DEBIAN_LANDFALL_DESCRIPTION
  "The tracer, and the program that explains, compares and exports traces.")

set(CPACK_DEBIAN_VIEWER_PACKAGE_NAME landfall-viewer)
set(CPACK_DEBIAN_VIEWER_PACKAGE_DEPENDS
  "landfall (= ${PROJECT_VERSION}), qt6-qpa-plugins, fonts-dejavu-core")
set(CPACK_DEBIAN_VIEWER_DESCRIPTION "The window of `landfall view`, and PNG for `landfall render`.")

foreach(mpi IN LISTS LANDFALL_MPIS)
  string(TOUPPER ${mpi} component)
  set(CPACK_DEBIAN_${component}_PACKAGE_NAME landfall-${mpi})
  set(CPACK_DEBIAN_${component}_PACKAGE_DEPENDS "landfall (= ${PROJECT_VERSION})")
  set(CPACK_DEBIAN_${component}_DESCRIPTION "Runs `landfall --parallel` on ${mpi}.")
  string(APPEND CPACK_DEBIAN_LANDFALL_PACKAGE_SUGGESTS ", landfall-${mpi}")
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE RENAME copyright
    DESTINATION ${share}/doc/landfall-${mpi} COMPONENT ${mpi})
endforeach()

# A package names its dependencies, and carries no copies.
get_cmake_property(CPACK_COMPONENTS_ALL COMPONENTS)
list(REMOVE_ITEM CPACK_COMPONENTS_ALL libraries)
include(CPack)
