# In pipeline order: a stage uses only those above it.
threadmap_stage(base USES resources LINKS Threads::Threads nlohmann_json::nlohmann_json)
target_link_libraries(threadmap_base PUBLIC fmt::fmt)

threadmap_stage(source USES base)

threadmap_stage(ptx HOT USES base)

threadmap_stage(debug USES ptx)

threadmap_stage(compile USES source debug LINKS CUDA::nvrtc reproc++ ${CMAKE_DL_LIBS})

threadmap_stage(launch HOT USES compile)

threadmap_stage(record HOT USES launch LINKS TBB::tbb)

threadmap_stage(cpu HOT USES record LINKS TBB::tbb)

threadmap_stage(gpu USES cpu LINKS CUDA::toolkit glad::glad ${CMAKE_DL_LIBS})
target_include_directories(threadmap_gpu PUBLIC ${PROJECT_SOURCE_DIR}/kernels)

threadmap_stage(program USES cpu)

threadmap_stage(view USES base)

threadmap_stage(analysis HOT USES cpu view)

threadmap_stage(pipeline USES gpu program analysis)

threadmap_stage(diagnose USES pipeline)

threadmap_stage(formula USES launch)

threadmap_stage(scene USES formula view LINKS tomlplusplus::tomlplusplus)

threadmap_stage(grade USES scene diagnose)

threadmap_stage(report USES grade LINKS nlohmann_json::nlohmann_json pugixml::pugixml)

threadmap_stage(render USES view pipeline
  LINKS glad::glad OpenGL::EGL TBB::tbb found::cairo found::freetype found::png found::gif pugixml::pugixml)

threadmap_stage(workspace USES scene diagnose render LINKS tomlplusplus::tomlplusplus)

# Registers are read as whichever type an instruction names.
target_compile_options(threadmap_cpu PRIVATE -fno-strict-aliasing -fno-math-errno -fno-trapping-math)
