# A picture as the data of a web page: the shapes that were laid out for it, in every light. web/data.d.ts has the form.
# It must not know scenes or HTML, and it needs no OpenGL.
threadmap_room(SHOWS diagrams USES figures)
target_link_libraries(threadmap_web PUBLIC nlohmann_json::nlohmann_json)
