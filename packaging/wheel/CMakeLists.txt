# The program, for the Python package. `run` brings its own compiler and libraries, so this project needs none.
cmake_minimum_required(VERSION 3.25)
project(threadmap_wheel LANGUAGES NONE)

add_custom_target(program ALL
  COMMAND ${CMAKE_COMMAND} -E env --unset=PYTHONPATH --unset=CMAKE_GENERATOR --unset=CMAKE_PREFIX_PATH
    ${PROJECT_SOURCE_DIR}/../../run stage-for-python ${PROJECT_BINARY_DIR}/program
  USES_TERMINAL VERBATIM)
install(DIRECTORY ${PROJECT_BINARY_DIR}/program DESTINATION threadmap USE_SOURCE_PERMISSIONS)
