# The libraries that users' programs link to. They load into those programs, which have no sanitizer, and onto hosts
# whose libstdc++ may be older than ours.
set_directory_properties(PROPERTIES LINK_OPTIONS "")
set(THREADMAP_SANITIZE "")
find_program(PATCHELF patchelf REQUIRED)

function(threadmap_runtime_library name)
  threadmap_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/${name})
  set(target threadmap_${name})
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/${name}/exports.map)
  add_library(${target} SHARED ${sources} ${ARGN})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE CUDA::toolkit)
  target_link_options(${target} PRIVATE -s -static-libstdc++
    LINKER:--version-script=${exports},--exclude-libs=ALL,--gc-sections,-Bsymbolic,--as-needed,-z,defs)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.13 SKIP_BUILD_RPATH ON LINK_DEPENDS ${exports})
  threadmap_configure(${target} -O1)
  # Conda's compiler adds a search path, on which NVIDIA's own library lies.
  add_custom_command(TARGET ${target} POST_BUILD COMMAND ${PATCHELF} --remove-rpath $<TARGET_FILE:${target}>)
  set(THREADMAP_RUNTIME_LIBRARIES ${THREADMAP_RUNTIME_LIBRARIES} ${CMAKE_CURRENT_BINARY_DIR}/lib${name}.so.13)
  return(PROPAGATE THREADMAP_RUNTIME_LIBRARIES)
endfunction()

add_executable(list_errors generate/list_errors.cpp)
target_link_libraries(list_errors PRIVATE CUDA::cudart)
set_target_properties(list_errors PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
threadmap_configure(list_errors -O0)
add_custom_command(OUTPUT error_names.cpp COMMAND list_errors error_names.cpp DEPENDS list_errors)

include(generate/Fallbacks.cmake)
threadmap_fallbacks(fallbacks.s ${CUDA_cudart_LIBRARY})
threadmap_runtime_library(cudart error_names.cpp ${CMAKE_CURRENT_BINARY_DIR}/fallbacks.s)

threadmap_runtime_library(cublas)
target_include_directories(threadmap_cublas SYSTEM PRIVATE ${PROJECT_SOURCE_DIR}/kernels/programs)
target_link_libraries(threadmap_cublas PRIVATE threadmap_cudart found::blis)

return(PROPAGATE THREADMAP_RUNTIME_LIBRARIES)
