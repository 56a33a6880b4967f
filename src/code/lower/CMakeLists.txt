# Rewrites the instructions of tensor cores and asynchronous copies as plain ones, so that both engines share one meaning.
# It must not know C++ source, launches or arrays.
threadmap_room(SHOWS ptx)
