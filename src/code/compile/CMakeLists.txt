# Turns source into a module with NVRTC, in a child process, and sets aside the host code.
# It must not know launches or arrays.
threadmap_room(SHOWS module USES confine lower LINKS CUDA::nvrtc reproc++ ${CMAKE_DL_LIBS})
