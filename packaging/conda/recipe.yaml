# The wheel's contents, with conda's own NVRTC and compilers. `./run conda` builds it.
package:
  name: threadmap
  version: ${{ env.get("THREADMAP_VERSION") }}

source:
  path: ../..

build:
  script: python -m pip install --no-deps --no-build-isolation .
  python:
    entry_points: ["threadmap = threadmap.__main__:main"]
  dynamic_linking:
    binary_relocation: false # the program finds its libraries by relative paths
    missing_dso_allowlist: ["*"]
  prefix_detection:
    ignore_binary_files: true

requirements:
  build: [cmake, ninja]
  host: [python 3.12.*, pip, scikit-build-core]
  run:
    - python
    - numpy
    - __glibc >=2.35
    - gxx_impl_linux-64 14.*
    - cuda-version 13.0.*
    - cuda-nvrtc
    - cuda-nvcc-tools
    - cuda-nvcc-impl
    - cuda-cudart-dev
    - cuda-cccl
    - cuda-crt-dev_linux-64
    - libcurand-dev

tests:
  - script:
      - threadmap check fragments
      - threadmap check copies
      - python -c "import numpy, threadmap; threadmap.assert_correct('__global__ void k(int* a) { *a = 1; }', 1, 1, [numpy.zeros(1, 'i4')])"

about:
  summary: Shows which CUDA thread touches which array element, with or without a GPU
  license: MIT
  license_file: LICENSE
