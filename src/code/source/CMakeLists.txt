# The user's text as tokens and declarations, and the edits that make pasted text compile. Code is read in `syntax`.
# It must not know the compiler: it works on text that does not compile too.
threadmap_room(SHOWS base)
