# Clang's parser, which turns its own tree into the nodes of `parsed.hpp`. Only a confined child process calls it.
# It must not know any other room.
# It is a shared library that shows nothing of LLVM, so that it cannot meet the copy that an OpenGL driver loads.
threadmap_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(threadmap_clang SHARED ${sources})
threadmap_door(door)
target_include_directories(threadmap_clang PUBLIC ${door})
target_link_libraries(threadmap_clang PRIVATE found::clang PUBLIC ${zlib_LIBRARY} ${zstd_LIBRARY})
set_target_properties(threadmap_clang PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_options(threadmap_clang PRIVATE LINKER:--exclude-libs,ALL,--gc-sections,--no-undefined,--strip-all)
set(THREADMAP_SANITIZE "") # the allocators in LLVM's headers must agree with those in its libraries
threadmap_configure(threadmap_clang -O1)
