# What `threadmap setup` fetches: the compilers, and the headers that NVIDIA's licence does not let an archive hold.
channels: [conda-forge, nodefaults]
dependencies:
  - gxx_impl_linux-64=14
  - cuda-version=13.0
  - cuda-nvcc-tools
  - cuda-nvcc-impl
  - cuda-cudart-dev
  - cuda-cccl
  - cuda-crt-dev_linux-64
  - cuda-profiler-api
  - cuda-nvtx-dev
  - libcurand-dev
