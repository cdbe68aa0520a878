add_library(slow_sync MODULE slow_sync.c)
set_target_properties(slow_sync PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

landfall_pytests()
