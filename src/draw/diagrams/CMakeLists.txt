# What a picture of several panes holds, which panes suit a run, and what a focus lights in them.
# It must not know where anything goes on a page.
threadmap_room(SHOWS panes trace)
