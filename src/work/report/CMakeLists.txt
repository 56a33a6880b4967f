# Results as text, JSON and JUnit XML.
# It must not judge anything: all that it prints has been decided.
threadmap_room(SHOWS grade trace LINKS nlohmann_json::nlohmann_json pugixml::pugixml)
