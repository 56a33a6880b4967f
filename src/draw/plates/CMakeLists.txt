# Lays a diagram out on a page, as shapes and text that know what they stand for.
# It must not know OpenGL, the window, or image files.
threadmap_room(SHOWS diagrams)
