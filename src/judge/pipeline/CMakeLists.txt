# The one path from a job to its outcome: compile, plan, record, analyse.
# It must not know scenes, causes or pictures.
threadmap_room(SHOWS gpu analysis USES program syntax)
