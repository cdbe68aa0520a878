# What all of Landfall's targets share: includes from the project's root, and strict warnings.
add_library(landfall_options INTERFACE)
target_include_directories(landfall_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(landfall_options INTERFACE
  $<$<COMPILE_LANGUAGE:C,CXX>:-Wall -Wextra -Wconversion -Wno-missing-field-initializers>
  $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-sign-conversion>
  $<$<AND:$<COMPILE_LANGUAGE:C,CXX>,$<BOOL:${LANDFALL_WERROR}>>:-Werror>)

# landfall_library(NAME SOURCES glob... [PUBLIC target...] [PRIVATE target...])
function(landfall_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES})
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC landfall_options ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()
