# In the order of the path from text to a result. Each room's own CMakeLists.txt says what it may include.
foreach(room
    base confine
    code/source code/ptx code/lower code/debug code/module code/compile code/build code/clang code/syntax
    run/wire run/launch run/record run/cpu run/gpu run/program
    judge/analysis judge/trace judge/pipeline judge/diagnose
    draw/view draw/panes draw/diagrams draw/plates draw/render draw/figures draw/web
    work/formula work/scene work/grade work/handout work/homework work/report work/workspace)
  add_subdirectory(${room})
endforeach()
