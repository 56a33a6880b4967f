cmake_minimum_required(VERSION 3.25)
project(threadmap VERSION 0.1.0 LANGUAGES CXX ASM)

option(THREADMAP_TESTS "Build the tests and the benchmark" ON)
set(THREADMAP_SANITIZE "" CACHE STRING "A pattern for the folders to build with the address and undefined-behaviour sanitizers")

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(third_party/dependencies.cmake)
include(cmake/Targets.cmake)
add_subdirectory(runtime)
include(cmake/Embed.cmake)

add_subdirectory(src)
add_subdirectory(app)

if(THREADMAP_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
