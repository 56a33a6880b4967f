// The error checks of NVIDIA's samples, for a sample that is opened without its Common folder.
#pragma once

#define checkCudaErrors(call) (void)(call)
#define getLastCudaError(message) (void)0
#define findCudaDevice(...) 0
