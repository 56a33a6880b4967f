// Warp functions that older courses use and that CUDA has since removed. They take the lanes that are active.
#pragma once

#define THREADMAP_LEGACY(name)                                                                                         \
    template <class... T> inline __device__ auto name(T... arguments) { return name##_sync(__activemask(), arguments...); }
THREADMAP_LEGACY(__shfl) THREADMAP_LEGACY(__shfl_up) THREADMAP_LEGACY(__shfl_down) THREADMAP_LEGACY(__shfl_xor)
THREADMAP_LEGACY(__any) THREADMAP_LEGACY(__all) THREADMAP_LEGACY(__ballot)
