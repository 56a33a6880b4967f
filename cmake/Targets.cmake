# With no build type, each target is optimised as far as it needs: the engines fully, the rest for a quick build.
function(threadmap_configure target optimisation)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off $<$<CONFIG:>:${optimisation}>)
endfunction()

if(THREADMAP_SANITIZE)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fsanitize=address,undefined> -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=address,undefined)
endif()

function(threadmap_sources out folder)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.hpp)
  set(${out} ${found} PARENT_SCOPE)
endfunction()

# One folder of src/ as a library: threadmap_stage(NAME [HOT] USES stage... LINKS library...)
function(threadmap_stage name)
  cmake_parse_arguments(PARSE_ARGV 1 stage "HOT" "" "USES;LINKS")
  threadmap_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/${name})
  add_library(threadmap_${name} STATIC ${sources})
  set_target_properties(threadmap_${name} PROPERTIES LINKER_LANGUAGE CXX)
  list(TRANSFORM stage_USES PREPEND threadmap_)
  target_include_directories(threadmap_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(threadmap_${name} PUBLIC ${stage_USES} PRIVATE ${stage_LINKS})
  threadmap_configure(threadmap_${name} $<IF:$<BOOL:${stage_HOT}>,-O2,-O1>)
endfunction()
