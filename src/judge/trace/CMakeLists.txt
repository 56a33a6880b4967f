# Replays that tell how a run went: who touched what and when, and where each value came from.
# It must not judge anything, or know any view setting.
threadmap_room(HOT SHOWS analysis)
