# scripts/fuzz builds and runs these. Without LANDFALL_FUZZ they are only compiled, so that they
# keep up with the code.
option(LANDFALL_FUZZ "Link the libFuzzer targets; needs Clang" OFF)

# The unit tests of the queries share it.
landfall_library(landfall_fuzz_support SOURCES support/*.cpp
  PUBLIC landfall_query PRIVATE landfall_reader_support landfall_test_support)
target_compile_options(landfall_fuzz_support PRIVATE ${LANDFALL_COLD_CODE})

foreach(name IN ITEMS precheck archive journal index reply)
  if(LANDFALL_FUZZ)
    add_executable(fuzz_${name} fuzz_${name}.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT fuzz_${name}.cpp)
  endif()
  if(name MATCHES "index|reply")
    target_link_libraries(fuzz_${name} PRIVATE landfall_fuzz_support)
  else()
    target_link_libraries(fuzz_${name} PRIVATE
      landfall_otf2_read landfall_recovery landfall_reader_support)
  endif()
endforeach()
