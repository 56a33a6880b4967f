# What a teacher hands out: a scene as a web page or as slides, a student's feedback, and lessons as a site.
# It must not know the window, or lay a picture out itself.
threadmap_room(SHOWS grade figures USES web LINKS pugixml::pugixml found::zlib found::crypto)
