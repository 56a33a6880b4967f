threadmap_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(threadmap_bench ${sources} ../tests/support/plain_run.cpp ../tests/support/paths.cpp ../tests/support/process.cpp)
target_include_directories(threadmap_bench PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ../tests)
target_link_libraries(threadmap_bench PRIVATE threadmap_workspace threadmap_render threadmap_compile CUDA::toolkit glad::glad reproc++)
target_compile_definitions(threadmap_bench PRIVATE SOURCE_DIR="" CUDA_BIN_DIR="" SLIPS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/slips"
  COURSE_DIR="${PROJECT_SOURCE_DIR}/examples/course")
threadmap_configure(threadmap_bench -O0)
