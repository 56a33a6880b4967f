include(GoogleTest)

threadmap_sources(support_sources ${CMAKE_CURRENT_SOURCE_DIR}/support)
add_library(threadmap_test_support STATIC ${support_sources})
target_include_directories(threadmap_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(threadmap_test_support PUBLIC threadmap_launch GTest::gtest PRIVATE reproc++)
set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";CUDA_BIN_DIR=\"${CUDAToolkit_BIN_DIR}\"")
threadmap_configure(threadmap_test_support -O0)

# One folder as the program test_NAME: threadmap_tests(NAME library...)
function(threadmap_tests name)
  threadmap_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/${name})
  if(NOT sources)
    return()
  endif()
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE threadmap_test_support ${ARGN})
  threadmap_configure(test_${name} -O0)
  gtest_discover_tests(test_${name} TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    NO_PRETTY_VALUES PROPERTIES TIMEOUT 900)
endfunction()

threadmap_tests(base)

threadmap_tests(source)

threadmap_tests(ptx)

threadmap_tests(compile)

threadmap_tests(launch)

threadmap_tests(cpu threadmap_cpu)

threadmap_tests(gpu threadmap_gpu)

threadmap_tests(program threadmap_program)

threadmap_tests(analysis threadmap_analysis)

threadmap_tests(diagnose threadmap_diagnose)

threadmap_tests(formula threadmap_formula threadmap_cpu rapidcheck)

threadmap_tests(scene threadmap_scene threadmap_diagnose)

threadmap_tests(render threadmap_render found::png pugixml::pugixml)

threadmap_tests(window threadmap_window)

threadmap_tests(cli nlohmann_json::nlohmann_json pugixml::pugixml)
