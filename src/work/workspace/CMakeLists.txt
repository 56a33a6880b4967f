# The window's work without the window: documents, undo, runs in the background, and what is stored.
# It must not know Dear ImGui or OpenGL.
threadmap_room(SHOWS scene diagnose diagrams LINKS tomlplusplus::tomlplusplus)
