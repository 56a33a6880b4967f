# Checks a scene at all its sizes, and gives marks to an attempt at an assignment or at a lesson's task.
# It must not know how a grade is printed.
threadmap_room(SHOWS scene diagnose USES compile confine syntax)
