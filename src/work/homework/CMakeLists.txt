# A class's submissions: finds them, marks each in a process of its own, and writes what a gradebook takes.
# It must not judge a kernel itself, or know the command line beyond the words that start such a process.
threadmap_room(SHOWS grade USES handout confine LINKS nlohmann_json::nlohmann_json pugixml::pugixml reproc++ TBB::tbb)
