# Makes a plan from a whole program: runs it, and is the device that its runtime library talks to.
# It must not know findings, or which engine will record the plan.
threadmap_room(SHOWS confine compile build wire cpu gpu USES syntax LINKS found::xxhash)
