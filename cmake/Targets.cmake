# With no build type, each target is optimised as far as it needs: the engines fully, the rest for a quick build.
function(threadmap_configure target optimisation)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off $<$<CONFIG:>:${optimisation}>)
  # The other folders compile as in a plain build, so that ccache already has them.
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  if(THREADMAP_SANITIZE AND folder MATCHES "${THREADMAP_SANITIZE}")
    target_compile_options(${target} PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all -g1 -O1 -w)
  endif()
endfunction()

if(THREADMAP_SANITIZE)
  add_link_options(-fsanitize=address,undefined)
endif()

function(threadmap_sources out folder)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.hpp)
  set(${out} ${found} PARENT_SCOPE)
endfunction()

# A folder for an include path, which holds nothing but a link to the calling folder.
function(threadmap_door out)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  string(REGEX REPLACE "^(src|app)/" "" path ${path})
  set(door ${PROJECT_BINARY_DIR}/rooms/${name})
  cmake_path(GET path PARENT_PATH wing)
  file(MAKE_DIRECTORY ${door}/${wing})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${door}/${path} SYMBOLIC)
  set(${out} ${door} PARENT_SCOPE)
endfunction()

# The calling folder as a library: threadmap_room([HOT] SHOWS room... USES room... LINKS library...)
# Its headers may include the rooms that it SHOWS, and its sources those that it USES too. No other room is on its
# include path, as each is reached through a door of its own.
function(threadmap_room)
  cmake_parse_arguments(PARSE_ARGV 0 room "HOT" "" "SHOWS;USES;LINKS")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  threadmap_door(door)

  foreach(other IN LISTS room_SHOWS room_USES)
    if(NOT TARGET threadmap_${other})
      message(FATAL_ERROR "The room ${name} names ${other}, which does not come before it.")
    endif()
  endforeach()
  list(TRANSFORM room_SHOWS PREPEND threadmap_)
  list(TRANSFORM room_USES PREPEND threadmap_)
  threadmap_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
  if(NOT sources MATCHES "\\.cpp")
    add_library(threadmap_${name} INTERFACE)
    target_include_directories(threadmap_${name} INTERFACE ${door})
    target_link_libraries(threadmap_${name} INTERFACE ${room_SHOWS})
    return()
  endif()
  add_library(threadmap_${name} STATIC ${sources})
  target_include_directories(threadmap_${name} PUBLIC ${door})
  target_link_libraries(threadmap_${name} PUBLIC ${room_SHOWS} PRIVATE ${room_USES} ${room_LINKS})
  threadmap_configure(threadmap_${name} $<IF:$<BOOL:${room_HOT}>,-O2,-O1>)
endfunction()
