// Comes before every shader: the codes of src/render/codes.hpp, and the bricks that let a ray skip empty space.
layout(std430, binding = 0) buffer Codes { uint codes[]; };
layout(std430, binding = 1) buffer Bricks { uint bricks[]; };
layout(location = 0) uniform uvec4 voxels;

const uint absent = 0, padding = 1, hollow = 2, solid = 3, several = 4, wrong = 5, gap = 6, ghost = 7;
const uint lit_bit = 256;
const uint brick_side = 16;

uint state_of(uint code) { return code >> 9; }

uint code_at(uvec3 voxel, uint frame) {
    uint number = voxel.x + voxels.x * (voxel.y + voxels.y * (voxel.z + voxels.z * frame));
    return codes[number / 2] >> (number % 2 * 16) & 0xFFFF;
}

uvec3 brick_counts() { return (voxels.xyz + brick_side - 1) / brick_side; }
