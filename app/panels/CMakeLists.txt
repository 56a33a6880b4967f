# The panels, bars and sheets. Each is given the parts of the state that it shows and changes, and no others.
# It must not know the desk, where in the window a panel stands, or the desktop.
threadmap_room(SHOWS state widgets figures grade USES handout)
