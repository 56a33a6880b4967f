# The CPU engine: interprets a plan a warp at a time, to record it or to replay it for observers.
# It must not know the compiler, the GPU, or what the observers look for.
threadmap_room(HOT SHOWS record LINKS TBB::tbb found::xxhash)

# Registers are read as whichever type an instruction names.
target_compile_options(threadmap_cpu PRIVATE -fno-strict-aliasing -fno-math-errno -fno-trapping-math)
# The generic tuning copies a register with `rep movs`, which takes longer to start than vector moves take to finish.
target_compile_options(threadmap_cpu PRIVATE -mtune=znver3)
