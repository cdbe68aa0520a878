add_executable(make_archive make_archive.cpp)
target_link_libraries(make_archive PRIVATE landfall_reader_support CLI11::CLI11)
# Optimising the argument parser would double its time to build.
target_compile_options(make_archive PRIVATE -O0)

add_executable(bare_read bare_read.cpp)
target_link_libraries(bare_read PRIVATE landfall_options landfall_otf2_errors)
