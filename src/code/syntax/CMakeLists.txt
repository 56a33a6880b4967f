# One model of a source, from Clang's parser, and what can be read from it: indices, guards, launches and sizes.
# It must not know a module, or anything that was run.
threadmap_room(SHOWS source clang USES compile build)
