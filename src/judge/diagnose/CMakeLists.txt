# Names causes and proves fixes by running changed jobs; sweeps sizes; compares two runs.
# It must not know how a result is shown.
threadmap_room(SHOWS pipeline syntax USES trace)
