# Puts kernels/, shaders/, web/, the fonts and the runtime libraries into the binary, as the table that src/base/resources.cpp reads.
file(GLOB_RECURSE embedded CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/* ${PROJECT_SOURCE_DIR}/shaders/*
  ${PROJECT_SOURCE_DIR}/web/*.js ${PROJECT_SOURCE_DIR}/web/*.css)
list(APPEND embedded ${THREADMAP_FONTS} ${THREADMAP_RUNTIME_LIBRARIES})

set(contents "")
set(table "")
set(index 0)
foreach(file IN LISTS embedded)
  if(file IN_LIST THREADMAP_FONTS)
    cmake_path(GET file FILENAME name)
    set(name fonts/${name})
  elseif(file IN_LIST THREADMAP_RUNTIME_LIBRARIES)
    file(RELATIVE_PATH name ${PROJECT_BINARY_DIR} ${file})
  else()
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${file})
  endif()
  string(APPEND contents
    "path${index}: .asciz \"${name}\"\n.balign 16\nbegin${index}: .incbin \"${file}\"\nend${index}: .byte 0\n")
  string(APPEND table ".quad path${index}, begin${index}, end${index}\n")
  math(EXPR index "${index} + 1")
endforeach()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/resources.s @ONLY CONTENT [[
.section .rodata
@contents@
.section .data.rel.ro, "aw"
.balign 8
.globl threadmap_resources
threadmap_resources:
@table@
.quad 0, 0, 0
.section .note.GNU-stack, "", @progbits
]])
set_source_files_properties(${PROJECT_BINARY_DIR}/resources.s PROPERTIES OBJECT_DEPENDS "${embedded}")
add_library(threadmap_resources STATIC ${PROJECT_BINARY_DIR}/resources.s)
