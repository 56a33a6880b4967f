# Builds a whole program with nvcc, and starts it confined.
# It must not know what the program asks for, or how kernels run.
threadmap_room(SHOWS source USES confine compile)
