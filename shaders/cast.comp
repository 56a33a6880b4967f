// Casts a ray for each pixel, or for each of a list of points. src/render/faces.cpp draws the same look as shapes.
layout(local_size_x = 16, local_size_y = 8) in;

layout(rgba8, binding = 0) uniform image2D picture; // holds the text and the lines, premultiplied, when this starts
layout(std430, binding = 2) buffer Probes { vec4 probes[]; }; // a point in; a voxel's number, its code and its face out

layout(std140, binding = 0) uniform Scene {
    vec4 right, down, forward; // w: pixels a voxel; samples; whether it is a volume
    vec4 size;                 // w: columns
    vec4 origin_and_step;
    vec4 clip;
    vec4 groups, phases, gaps; // w: whether cells that are not lit are dimmed; whether hollow cells hide others; the scale
    vec4 background, text, line, fault;
    vec4 colors[256];
};
layout(location = 1) uniform uint probe_count;
layout(location = 2) uniform int coarseness; // the side of the square of pixels that share their rays
layout(location = 3) uniform int first_row;

struct Hit {
    uint code;
    uvec4 voxel;
    int face;
    vec2 within;
};

vec3 start_of(vec3 voxel) { return voxel + floor((voxel + phases.xyz + 0.5) / groups.xyz) * gaps.xyz; }

// The voxel that holds a place or, in a gap, the next one along the ray.
vec3 voxel_near(vec3 place, vec3 ahead) {
    vec3 period = groups.xyz + gaps.xyz, group = floor((place + phases.xyz) / period);
    vec3 within = floor(place + phases.xyz - group * period);
    return group * groups.xyz + min(within, groups.xyz - 1 + ahead) - phases.xyz;
}

// Finds the first opaque face and the first hollow one before it.
void cast_ray(vec2 pixel, out Hit front, out Hit outline) {
    front = outline = Hit(0u, uvec4(0), 2, vec2(0));
    vec2 place_of_frame = clamp(round((pixel - origin_and_step.xy) / origin_and_step.zw), vec2(0), vec2(size.w - 1, floor((voxels.w - 0.5) / size.w)));
    uint frame = uint(place_of_frame.x + place_of_frame.y * size.w);
    vec2 on_plane = (pixel - origin_and_step.xy - place_of_frame * origin_and_step.zw) / right.w;
    vec3 start = size.xyz / 2 + on_plane.x * right.xyz + on_plane.y * down.xyz;
    vec3 ray = mix(forward.xyz, vec3(1e-9), lessThan(abs(forward.xyz), vec3(1e-6))), ahead = step(0, ray);
    vec3 enters = ((1 - ahead) * size.xyz - start) / ray, leaves = (ahead * size.xyz - start) / ray;
    float t = max(enters.x, max(enters.y, enters.z));
    if (frame >= voxels.w || t >= min(leaves.x, min(leaves.y, leaves.z))) return;
    vec3 last = vec3(voxels.xyz) - 1, voxel = clamp(voxel_near(start + t * ray, ahead), vec3(0), last);
    uint hollows = 1u << hollow | 1u << gap | 1u << padding, wanted = ~1u;
    uvec3 counts = brick_counts();
    for (int steps = 0; steps < 4096 && all(greaterThanEqual(voxel, vec3(0))) && all(lessThanEqual(voxel, last)); ++steps) {
        uvec3 brick = uvec3(voxel) / brick_side;
        bool skips = forward.w > 0 && (bricks[brick.x + counts.x * (brick.y + counts.y * (brick.z + counts.z * frame))] & wanted) == 0;
        vec3 low = skips ? vec3(brick * brick_side) : voxel, high = skips ? min(low + brick_side - 1, last) : voxel;
        vec3 corner = start_of(low), far_corner = start_of(high) + 1;
        enters = (mix(far_corner, corner, ahead) - start) / ray;
        leaves = (mix(corner, far_corner, ahead) - start) / ray;
        t = min(leaves.x, min(leaves.y, leaves.z));
        float entry = max(enters.x, max(enters.y, enters.z));
        uint code = skips || entry > t ? 0 : code_at(uvec3(voxel), frame);
        if ((1u << state_of(code) & wanted) != 0) {
            vec3 inside = clamp(start + entry * ray - corner, 0, 1);
            int face = entry == enters.z ? 2 : (entry == enters.y ? 1 : 0);
            Hit hit = Hit(code, uvec4(voxel, frame), face, face == 2 ? inside.xy : (face == 1 ? inside.xz : inside.zy));
            if ((1u << state_of(code) & hollows) == 0 || phases.w > 0 || forward.w == 0) {
                front = hit;
                return;
            }
            outline = hit;
            wanted &= ~hollows;
        }
        if (forward.w == 0) return;
        bvec3 crosses = equal(leaves, vec3(t));
        if (skips) voxel = clamp(voxel_near(start + t * ray, ahead), mix(low, voxel, ahead), mix(voxel, high, ahead));
        voxel = mix(voxel, mix(low - 1, high + 1, ahead), crosses);
    }
}

// How much of a pixel a line covers that is `distance` away, both in pixels.
float cover(float distance, float width) { return clamp(width / 2 + 0.5 - distance, 0, 1); }

vec4 over(vec4 top, vec4 bottom) { return top + bottom * (1 - top.a); }

vec4 look_of(Hit hit, bool is_opaque) {
    uint state = state_of(hit.code);
    if (state == absent) return vec4(0);
    float unit = right.w / coarseness, scale = gaps.w / coarseness;
    vec2 u = hit.face == 0 ? vec2(right.z, down.z) : vec2(right.x, down.x), v = hit.face == 1 ? vec2(right.z, down.z) : vec2(right.y, down.y);
    vec2 to_edge = min(hit.within, 1 - hit.within) * unit * abs(u.x * v.y - u.y * v.x) / max(vec2(length(v), length(u)), 1e-4);
    float edge = min(to_edge.x, to_edge.y);
    float detail = smoothstep(2.5, 7.0, unit), width = min(1.6 * scale, unit * 0.12);
    float shade = forward.w == 0 || hit.face == 1 ? 1 : (hit.face == 2 ? 0.9 : 0.7);
    vec3 paper = background.rgb, color = colors[hit.code & 255].rgb;
    vec4 look;
    if (state == padding) {
        look = vec4(line.rgb, 1) * 0.22 * (1 - detail * cover(edge, width));
    } else if (state == hollow || state == gap) {
        float inset = forward.w > 0 ? 0 : min(unit * 0.1, 4 * scale);
        float ink = mix(state == gap ? 0.55 : 0.2, cover(abs(edge - inset), min(1.2 * scale, unit * 0.12)) * (forward.w > 0 && !is_opaque ? 0.7 : 1), detail);
        look = vec4(state == gap ? fault.rgb : line.rgb, 1) * ink;
    } else {
        vec2 centred = abs(hit.within - 0.5) * unit;
        float stripe = abs(fract((hit.within.x + hit.within.y) * (unit > 28 * scale ? 4 : 2)) - 0.5);
        // Stripes leave the middle of a large cell clear for its number.
        if (unit > 16 * scale && forward.w == 0 && centred.x < unit * 0.3 && centred.y < unit * 0.2) stripe = 0.5;
        if (state == several) color = mix(color, vec3(0.05), mix(0.45, 0.62 * cover(stripe * unit / (unit > 28 * scale ? 5.7 : 2.8), unit / (unit > 28 * scale ? 22 : 8)), detail));
        if (state == wrong) color = mix(color, fault.rgb, mix(1, max(cover(edge, unit * 0.16), clamp((0.4 - hit.within.x - hit.within.y) * unit, 0.0, 1.0)), detail));
        if (state == ghost) color = mix(paper, fault.rgb, mix(1, 0.22 + 0.78 * max(cover(abs(centred.x - centred.y) * 0.71, width), cover(edge, 3 * width)), detail));
        look = vec4(mix(color * shade, forward.w > 0 ? color * 0.4 : paper, detail * cover(edge, forward.w > 0 ? width * 0.7 : width)), 1);
    }
    if (is_opaque && forward.w > 0) look = over(look, vec4(mix(paper, line.rgb, 1.05 - shade), 1));
    if (groups.w > 0 && (hit.code & lit_bit) == 0) look.rgb = mix(look.rgb, paper * look.a, 0.78);
    return look;
}

void main() {
    Hit front, outline;
    if (probe_count > 0) {
        uint i = gl_WorkGroupID.x * 128 + gl_LocalInvocationIndex;
        if (i >= probe_count) return;
        cast_ray(probes[i].xy, front, outline);
        if (front.code == 0) front = outline;
        uint number = front.voxel.x + voxels.x * (front.voxel.y + voxels.y * (front.voxel.z + voxels.z * front.voxel.w));
        probes[i] = vec4(number >> 16, number & 0xFFFF, front.code, front.face);
        return;
    }
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy) * coarseness + ivec2(0, first_row);
    if (any(greaterThanEqual(pixel, imageSize(picture)))) return;
    vec4 sum = vec4(0);
    int samples = all(greaterThanEqual(vec2(pixel), clip.xy)) && all(lessThan(vec2(pixel), clip.zw)) ? int(down.w) : 0;
    for (int i = 0; i < samples * samples; ++i) {
        cast_ray(pixel + (vec2(i % samples, i / samples) + 0.5) * coarseness / samples, front, outline);
        vec4 look = look_of(front, true);
        if (outline.code != 0) look = over(look_of(outline, false) * (front.code != 0 ? 0.45 : 1), look);
        sum += look / (samples * samples);
    }
    vec4 behind = over(sum, vec4(background.rgb, 1) * background.a);
    for (int y = 0; y < coarseness; ++y)
        for (int x = 0; x < coarseness; ++x) {
            vec4 whole = over(imageLoad(picture, pixel + ivec2(x, y)), behind);
            imageStore(picture, pixel + ivec2(x, y), vec4(whole.rgb / max(whole.a, 1e-4), whole.a));
        }
}
