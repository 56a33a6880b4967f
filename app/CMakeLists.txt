add_subdirectory(widgets)
add_subdirectory(state)
add_subdirectory(panels)

# The window holds the whole state, hands its parts to the panels, and talks to the desktop.
threadmap_sources(window_sources ${CMAKE_CURRENT_SOURCE_DIR}/window)
add_library(threadmap_window STATIC ${window_sources})
set_target_properties(threadmap_window PROPERTIES LINKER_LANGUAGE CXX)
target_include_directories(threadmap_window PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(threadmap_window PUBLIC
  threadmap_panels glfw glad::glad SDL3::SDL3 found::wayland)
threadmap_configure(threadmap_window -O1)

threadmap_sources(cli_sources ${CMAKE_CURRENT_SOURCE_DIR}/cli)
add_executable(threadmap main.cpp ${cli_sources})
target_link_libraries(threadmap PRIVATE threadmap_window threadmap_report threadmap_homework threadmap_handout threadmap_compile threadmap_build CLI11::CLI11
  nlohmann_json::nlohmann_json)
set_source_files_properties(cli/arguments.cpp PROPERTIES COMPILE_DEFINITIONS THREADMAP_VERSION="${PROJECT_VERSION}")
threadmap_configure(threadmap -O0)
