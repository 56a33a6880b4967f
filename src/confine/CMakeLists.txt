# Runs a stranger's code where it can do no harm: Landlock for files, seccomp for the rest, and limits.
# It must not know what it runs.
threadmap_room(SHOWS base LINKS found::seccomp Threads::Threads)
