# Finds an OpenGL driver, and casts rays through a pane's cells with it.
# It must not know the window, or image files.
threadmap_room(SHOWS plates LINKS glad::glad OpenGL::EGL ${CMAKE_DL_LIBS})
