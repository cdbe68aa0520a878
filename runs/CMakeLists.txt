landfall_library(landfall_runs SOURCES *.cpp */*.cpp
  PUBLIC landfall_query nlohmann_json::nlohmann_json PRIVATE fmt::fmt)
# One batch, so that the JSON library is compiled once. It is no cold code, since the parser's speed
# is that of a survey.
set_target_properties(landfall_runs PROPERTIES UNITY_BUILD_BATCH_SIZE 32)

# glibc has iconv, but where GNU libiconv is installed, its header takes the place of glibc's.
find_library(ICONV_LIBRARY iconv)
if(ICONV_LIBRARY)
  target_link_libraries(landfall_runs PRIVATE ${ICONV_LIBRARY})
endif()
