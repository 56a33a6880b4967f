# What a program's runtime library and threadmap say to each other. Both compile it.
# It must know nothing else of threadmap.
threadmap_room()
