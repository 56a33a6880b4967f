// Casts a ray for each pixel, or for each of a list of points. src/draw/panes/faces.cpp draws the same look as shapes.
layout(local_size_x = 16, local_size_y = 8) in;

layout(rgba8, binding = 0) uniform writeonly image2D picture;
// The text and the lines, as OverlayTiles in src/draw/render packs them.
layout(std430, binding = 3) readonly buffer Overlay { uint overlay[]; };
const int tile_side = 32;

struct Query {
    vec2 pixel;
    uint voxel_number; // this and the code are the answer
    uint code;
};
layout(std430, binding = 2) buffer Queries { Query queries[]; };

// CastUniforms in src/draw/render/caster.cpp has the same layout. Lengths are in voxels unless they say otherwise.
layout(std140, binding = 0) uniform Settings {
    vec3 right;
    float pixels_a_voxel;
    vec3 down;
    int samples_a_side;
    vec3 forward;
    bool is_volume;
    vec3 size;
    float frames_a_row;
    vec3 groups; // the voxels between two gaps, along each axis
    bool dims_unlit_cells;
    vec3 phases; // how far into its group the first voxel lies
    bool hollows_hide_others;
    vec3 gaps;
    float text_scale;
    vec2 first_frame_centre, frame_step, clip_low, clip_high; // in pixels
    vec4 background, line, fault;
    vec4 colors[256];
};
layout(location = 1) uniform uint query_count;
layout(location = 2) uniform int coarseness; // the side of the square of pixels that share their rays
layout(location = 3) uniform int first_row; // of the canvas, where `picture` starts

const uint hollow_states = 1u << hollow | 1u << gap | 1u << padding;

struct Hit {
    uint code;
    uvec3 voxel;
    uint frame;
    int face; // the axis that it is square to
    vec2 within;
};

float least_of(vec3 v) { return min(v.x, min(v.y, v.z)); }
float most_of(vec3 v) { return max(v.x, max(v.y, v.z)); }

vec3 start_of(vec3 voxel) { return voxel + floor((voxel + phases + 0.5) / groups) * gaps; }

// The voxel that holds a place or, in a gap, the next one along the ray.
vec3 voxel_near(vec3 place, vec3 ahead) {
    vec3 period = groups + gaps;
    vec3 group = floor((place + phases) / period);
    vec3 within = floor(place + phases - group * period);
    return group * groups + min(within, groups - 1 + ahead) - phases;
}

bool is_empty_brick(vec3 voxel, uint frame, uint wanted_states) {
    uvec3 brick = uvec3(voxel) / brick_side, counts = brick_counts();
    return (bricks[brick.x + counts.x * (brick.y + counts.y * (brick.z + counts.z * frame))] & wanted_states) == 0;
}

// Finds the first opaque face and the first hollow one before it.
void cast_ray(vec2 pixel, out Hit front, out Hit outline) {
    front = outline = Hit(0u, uvec3(0), 0u, 2, vec2(0));
    vec2 last_frame = vec2(frames_a_row - 1, floor((frames - 0.5) / frames_a_row));
    vec2 place_of_frame = clamp(round((pixel - first_frame_centre) / frame_step), vec2(0), last_frame);
    uint frame = uint(place_of_frame.x + place_of_frame.y * frames_a_row);
    vec2 on_plane = (pixel - first_frame_centre - place_of_frame * frame_step) / pixels_a_voxel;

    vec3 start = size / 2 + on_plane.x * right + on_plane.y * down;
    vec3 ray = mix(forward, vec3(1e-9), lessThan(abs(forward), vec3(1e-6))); // it is divided by
    vec3 ahead = step(0, ray);
    vec3 enters = ((1 - ahead) * size - start) / ray;
    vec3 leaves = (ahead * size - start) / ray;
    float t = most_of(enters);
    if (frame >= frames || t >= least_of(leaves)) return;

    vec3 last = vec3(voxels) - 1;
    vec3 voxel = clamp(voxel_near(start + t * ray, ahead), vec3(0), last);
    uint wanted_states = ~(1u << absent);
    for (int steps = 0; steps < 4096 && voxel == clamp(voxel, vec3(0), last); ++steps) {
        // A step crosses one voxel, or a whole brick that holds nothing of interest.
        bool skips = is_volume && is_empty_brick(voxel, frame, wanted_states);
        vec3 low = skips ? vec3(uvec3(voxel) / brick_side * brick_side) : voxel;
        vec3 high = skips ? min(low + brick_side - 1, last) : voxel;
        vec3 corner = start_of(low), far_corner = start_of(high) + 1;
        enters = (mix(far_corner, corner, ahead) - start) / ray;
        leaves = (mix(corner, far_corner, ahead) - start) / ray;
        t = least_of(leaves);
        float entry = most_of(enters);
        uint code = skips || entry > t ? 0 : code_at(uvec3(voxel), frame);
        uint state_bit = 1u << state_of(code);
        if ((state_bit & wanted_states) != 0) {
            vec3 inside = clamp(start + entry * ray - corner, 0, 1);
            int face = entry == enters.z ? 2 : (entry == enters.y ? 1 : 0);
            vec2 within = face == 2 ? inside.xy : (face == 1 ? inside.xz : inside.zy);
            Hit hit = Hit(code, uvec3(voxel), frame, face, within);
            if ((state_bit & hollow_states) == 0 || hollows_hide_others || !is_volume) {
                front = hit;
                return;
            }
            outline = hit;
            wanted_states &= ~hollow_states;
        }
        if (!is_volume) return;
        if (skips) voxel = clamp(voxel_near(start + t * ray, ahead), mix(low, voxel, ahead), mix(voxel, high, ahead));
        voxel = mix(voxel, mix(low - 1, high + 1, ahead), equal(leaves, vec3(t)));
    }
}

// How much of a pixel a line covers that is `distance` away, both in pixels.
float cover(float distance, float width) { return clamp(width / 2 + 0.5 - distance, 0, 1); }

vec4 over(vec4 top, vec4 bottom) { return top + bottom * (1 - top.a); }

// From the hit to the nearest edge of its face, in the same measure as `unit`.
float distance_to_edge(Hit hit, float unit) {
    vec2 u = hit.face == 0 ? vec2(right.z, down.z) : vec2(right.x, down.x);
    vec2 v = hit.face == 1 ? vec2(right.z, down.z) : vec2(right.y, down.y);
    float area = abs(u.x * v.y - u.y * v.x);
    vec2 to_edge = min(hit.within, 1 - hit.within) * unit * area / max(vec2(length(v), length(u)), 1e-4);
    return min(to_edge.x, to_edge.y);
}

// How much of the pixel the stripes of a cell with several writers cover.
float stripes_at(vec2 within, float unit, float scale) {
    bool is_large = unit > 28 * scale;
    float to_stripe = abs(fract((within.x + within.y) * (is_large ? 4 : 2)) - 0.5);
    vec2 centred = abs(within - 0.5) * unit;
    bool is_behind_the_number = unit > 16 * scale && !is_volume && centred.x < unit * 0.3 && centred.y < unit * 0.2;
    if (is_behind_the_number) to_stripe = 0.5;
    return cover(to_stripe * unit / (is_large ? 5.7 : 2.8), unit / (is_large ? 22 : 8));
}

vec4 look_of(Hit hit, bool is_opaque) {
    uint state = state_of(hit.code);
    if (state == absent) return vec4(0);
    float unit = pixels_a_voxel / coarseness, scale = text_scale / coarseness;
    float edge = distance_to_edge(hit, unit);
    float detail = smoothstep(2.5, 7.0, unit); // patterns fade to a plain colour as cells get small
    float width = min(1.6 * scale, unit * 0.12);
    float shade = !is_volume || hit.face == 1 ? 1 : (hit.face == 2 ? 0.9 : 0.7);
    vec3 paper = background.rgb;
    vec4 look;
    if (state == padding) {
        look = vec4(line.rgb, 1) * 0.22 * (1 - detail * cover(edge, width));
    } else if (state == hollow || state == gap) {
        float inset = is_volume ? 0 : min(unit * 0.1, 4 * scale);
        float frame = cover(abs(edge - inset), min(1.2 * scale, unit * 0.12)) * (is_volume && !is_opaque ? 0.7 : 1);
        look = vec4(state == gap ? fault.rgb : line.rgb, 1) * mix(state == gap ? 0.55 : 0.2, frame, detail);
    } else {
        vec3 color = colors[hit.code & 255].rgb;
        if (state == several) {
            color = mix(color, vec3(0.05), mix(0.45, 0.62 * stripes_at(hit.within, unit, scale), detail));
        } else if (state == wrong) {
            float folded_corner = clamp((0.4 - hit.within.x - hit.within.y) * unit, 0.0, 1.0);
            color = mix(color, fault.rgb, mix(1, max(cover(edge, unit * 0.16), folded_corner), detail));
        } else if (state == ghost) {
            vec2 centred = abs(hit.within - 0.5) * unit;
            float diagonals = cover(abs(centred.x - centred.y) * 0.71, width);
            color = mix(paper, fault.rgb, mix(1, 0.22 + 0.78 * max(diagonals, cover(edge, 3 * width)), detail));
        }
        vec3 border = is_volume ? color * 0.4 : paper;
        look = vec4(mix(color * shade, border, detail * cover(edge, is_volume ? width * 0.7 : width)), 1);
    }
    if (is_opaque && is_volume) look = over(look, vec4(mix(paper, line.rgb, 1.05 - shade), 1));
    if (dims_unlit_cells && (hit.code & lit_bit) == 0) look.rgb = mix(look.rgb, paper * look.a, 0.78);
    return look;
}

void answer_query(uint i) {
    Hit front, outline;
    cast_ray(queries[i].pixel, front, outline);
    if (front.code == 0) front = outline;
    queries[i].voxel_number = number_of(front.voxel, front.frame);
    queries[i].code = front.code;
}

vec4 overlay_at(ivec2 place) {
    ivec2 tile = place / tile_side, within = place % tile_side;
    uint start = overlay[tile.y * ((imageSize(picture).x + tile_side - 1) / tile_side) + tile.x];
    return start == 0 ? vec4(0) : unpackUnorm4x8(overlay[start + within.y * tile_side + within.x]).bgra;
}

void paint(ivec2 place) {
    ivec2 pixel = place + ivec2(0, first_row);
    bool is_inside = all(greaterThanEqual(vec2(pixel), clip_low)) && all(lessThan(vec2(pixel), clip_high));
    int samples = is_inside ? samples_a_side : 0;
    vec4 sum = vec4(0);
    for (int i = 0; i < samples * samples; ++i) {
        Hit front, outline;
        cast_ray(pixel + (vec2(i % samples, i / samples) + 0.5) * coarseness / samples, front, outline);
        vec4 look = look_of(front, true);
        if (outline.code != 0) look = over(look_of(outline, false) * (front.code != 0 ? 0.45 : 1), look);
        sum += look / (samples * samples);
    }
    vec4 behind = over(sum, vec4(background.rgb, 1) * background.a);
    for (int y = 0; y < coarseness; ++y)
        for (int x = 0; x < coarseness; ++x) {
            vec4 whole = over(overlay_at(place + ivec2(x, y)), behind);
            imageStore(picture, place + ivec2(x, y), vec4(whole.rgb / max(whole.a, 1e-4), whole.a));
        }
}

void main() {
    if (query_count > 0) {
        uint i = gl_WorkGroupID.x * gl_WorkGroupSize.x * gl_WorkGroupSize.y + gl_LocalInvocationIndex;
        if (i < query_count) answer_query(i);
        return;
    }
    ivec2 place = ivec2(gl_GlobalInvocationID.xy) * coarseness;
    if (all(lessThan(place, imageSize(picture)))) paint(place);
}
