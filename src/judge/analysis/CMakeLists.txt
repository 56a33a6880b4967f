# From a record to findings and a verdict, with replays for what the record cannot say.
# It must not know the compiler, the GPU, or any view setting.
threadmap_room(HOT SHOWS cpu USES syntax LINKS TBB::tbb)
