# Makes a plan of arrays and launches from flags, from a launch in the text, or by guessing.
# It must not know the compiler, or how a plan is run.
threadmap_room(HOT SHOWS module USES syntax)
