#include "draw/render/caster.hpp"

#include "base/diagnostic.hpp"
#include "base/resources.hpp"
#include "draw/render/gl_info.hpp"

#include <glad/glad.h>

#include <fmt/format.h>

namespace threadmap::render {
namespace {

constexpr s64 brick_side = 16;

using Vec2 = std::array<float, 2>;
using Vec3 = std::array<float, 3>;

/// The block Settings of cast.comp, which says what each means. A GLSL bool takes four bytes.
struct CastUniforms {
    Vec3 right;
    float pixels_a_voxel;
    Vec3 down;
    s32 samples_a_side;
    Vec3 forward;
    u32 is_volume;
    Vec3 size;
    float frames_a_row;
    Vec3 groups;
    u32 dims_unlit_cells;
    Vec3 phases;
    u32 hollows_hide_others;
    Vec3 gaps;
    float text_scale;
    Vec2 first_frame_centre, frame_step, clip_low, clip_high;
    Color background, line, fault;
    std::array<Color, 256> colors;
};

/// As in cast.comp.
struct RayQuery {
    Vec2 pixel;
    u32 voxel_number = 0;
    u32 code = 0;
};

template <typename... Numbers> std::array<float, sizeof...(Numbers)> floats(Numbers... numbers) {
    return {static_cast<float>(numbers)...};
}

GlName compiled(std::string_view name) {
    std::string source(resource(fmt::format("shaders/{}", name)));
    source.insert(source.find("layout("), resource("shaders/voxels.glsl"));
    source.insert(0, "#version 450\n");
    const char* const text = source.c_str();
    GlName program(glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &text), [](u32 id) { glDeleteProgram(id); });
    GLint is_linked = 0;
    glGetProgramiv(program, GL_LINK_STATUS, &is_linked);
    if (is_linked != 0) return program;
    std::array<char, 2048> log{};
    glGetProgramInfoLog(program, log.size(), nullptr, log.data());
    throw Refusal(fmt::format("OpenGL cannot compile {}: {}", name, log.data()));
}

GlName new_buffer(u64 bytes, const void* data = nullptr) {
    GLuint name = 0;
    glCreateBuffers(1, &name);
    glNamedBufferData(name, static_cast<GLsizeiptr>(bytes), data, GL_DYNAMIC_DRAW);
    return {name, [](u32 id) { glDeleteBuffers(1, &id); }};
}

void dispatch(u64 x, u64 y, u64 z) {
    glDispatchCompute(x, y, z);
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
}

} // namespace

struct Caster::Programs {
    GlName cast = compiled("cast.comp");
    GlName bricks, classify; ///< compiled when first needed
};

Caster::Caster() {
    // Compiling takes a while, so the casters of one thread, and so of one context, share.
    thread_local std::weak_ptr<Programs> shared;
    programs_ = shared.lock();
    if (!programs_) shared = programs_ = std::make_shared<Programs>();
}

bool Caster::can_classify(const Picture& picture, const Coloring& coloring) {
    const std::optional<PlaneInGl> place = picture.shown ? picture.shown->in_gl() : std::nullopt;
    if (!place || picture.lit || picture.marked || !picture.outcome.analysis.wrong_cells.empty() ||
        coloring.by > ColorBy::Count)
        return false;

    const std::vector<Launch>& launches = picture.plan().launches;
    const auto is_like_the_first = [&](const Launch& launch) {
        return launch.grid == launches[0].grid && launch.block == launches[0].block && launch.threads() > 0;
    };
    return !launches.empty() && std::ranges::all_of(launches, is_like_the_first);
}

void Caster::reserve(const Lattice& lattice, const Coloring& coloring) {
    lattice_ = lattice;
    has_focus_ = coloring.has_focus;
    hollows_hide_ = coloring.only_faults;
    const u64 bytes = round_up<u64>((lattice.voxel_count() + 1) * sizeof(Code), 4);
    if (bytes > code_bytes_ || 4 * bytes < code_bytes_) codes_ = new_buffer(code_bytes_ = bytes + bytes / 4 * 2);
    check_memory("the picture");
}

void Caster::use(u32 program) const {
    const auto& [x, y, z, frames] = lattice_.rails;
    glUseProgram(program);
    glUniform3ui(0, x.voxels(), y.voxels(), z.voxels());
    glUniform1ui(4, frames.voxels());
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, codes_);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 1, bricks_);
    glBindBufferBase(GL_UNIFORM_BUFFER, 0, uniforms_);
}

void Caster::fill_bricks() {
    const auto count = [&](int axis) { return ceil_div(lattice_.rails[axis].voxels(), brick_side); };
    const s64 layers = count(2) * lattice_.rails[3].voxels();
    bricks_ = new_buffer(count(0) * count(1) * layers * sizeof(u32));
    if (!lattice_.is_volume) return;
    if (programs_->bricks == 0) programs_->bricks = compiled("bricks.comp");
    glClearNamedBufferData(bricks_, GL_R32UI, GL_RED_INTEGER, GL_UNSIGNED_INT, nullptr);
    use(programs_->bricks);
    dispatch(count(0), count(1), layers);
}

void Caster::load(const Lattice& lattice, const Coloring& coloring, std::span<const Code> codes) {
    reserve(lattice, coloring);
    glNamedBufferSubData(codes_, 0, static_cast<GLsizeiptr>(codes.size_bytes()), codes.data());
    fill_bricks();
}

void Caster::load_from_gl(const Picture& picture, const Lattice& lattice, const Coloring& coloring) {
    if (programs_->classify == 0) programs_->classify = compiled("classify.comp");
    reserve(lattice, coloring);
    const Array& array = picture.array();
    const Launch& launch = picture.plan().launches.front();
    const PlaneInGl place = *picture.shown->in_gl();
    std::vector<u64> settings;
    for (const auto member : {&Rail::first, &Rail::count, &Rail::outer})
        for (const Rail& rail : lattice.rails)
            settings.push_back(rail.*member / (member == &Rail::first ? rail.split : 1));
    const auto add = [&](auto... values) { (settings.push_back(static_cast<u64>(values)), ...); };
    add(lattice.rails[0].split, std::ranges::max(lattice.rails, {}, &Rail::merged).merged, lattice.offset,
        lattice.cells, stray_margin(lattice.cells), lattice.first_shown, lattice.last_shown);
    add(coloring.by, coloring.only_faults, coloring.has_gap, coloring.marks_several, coloring.first_lit,
        coloring.end_lit, coloring.most_count);
    add(launch.block.volume(), launch.grid.x, launch.grid.y, launch.grid.volume(),
        array.axes.back().extent * array.fields.size(), array.used_row_length * array.fields.size());
    const GlName buffer = new_buffer(settings.size() * sizeof(u64), settings.data());
    use(programs_->classify);
    glBindBufferRange(GL_SHADER_STORAGE_BUFFER, 3, place.buffer, static_cast<GLintptr>(place.page_table),
                      static_cast<GLsizeiptr>(pages_of(array.cells()) * 2 * sizeof(u32)));
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 5, buffer);
    // A shader sees only so much of a buffer at once. One more slot is bound, as repeats take two.
    constexpr u64 slot_bytes = page_cells * sizeof(u64);
    GLint64 most_bytes = 0;
    glGetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &most_bytes);
    const u64 window = most_bytes / slot_bytes - 1;
    const bool has_repeats = picture.shown->totals.max_count > 1 || picture.shown->totals.strays > 1;
    const u64 groups = ceil_div<u64>(lattice.voxel_count(), 512);
    for (u64 marks = 0; marks < place.slots; marks += window)
        for (u64 repeats = 0; repeats < (has_repeats ? place.slots : 1); repeats += window) {
            for (const auto& [binding, first] : {std::pair(4, marks), std::pair(6, repeats)})
                glBindBufferRange(GL_SHADER_STORAGE_BUFFER, binding, place.buffer,
                                  static_cast<GLintptr>(place.pool + first * slot_bytes),
                                  static_cast<GLsizeiptr>(std::min(window + 1, place.slots - first) * slot_bytes));
            glUniform2ui(1, marks, repeats);
            glUniform1ui(2, window);
            glUniform1i(3, marks + repeats > 0 ? 1 : 0);
            dispatch(std::min<u64>(groups, 1024), ceil_div<u64>(groups, 1024), 1);
        }
    fill_bricks();
    for (const u32 binding : {3, 4, 6}) glBindBufferBase(GL_SHADER_STORAGE_BUFFER, binding, 0);
    glFinish(); // CUDA may take the buffer back as soon as the picture is dropped
}

std::vector<Code> Caster::codes() const {
    std::vector<Code> codes(lattice_.voxel_count());
    glGetNamedBufferSubData(codes_, 0, static_cast<GLsizeiptr>(codes.size() * sizeof(Code)), codes.data());
    return codes;
}

void Caster::aim(const CastSettings& settings) {
    const Projection& p = settings.projection;
    const auto& [x, y, z, frames] = lattice_.rails;
    coarseness_ = settings.is_moving && draws_in_software() && lattice_.is_volume ? 2 : 1;
    const Palette& palette = *settings.palette;
    const CastUniforms uniforms{.right = floats(p.right[0], p.right[1], p.right[2]),
                                .pixels_a_voxel = static_cast<float>(p.unit),
                                .down = floats(p.down[0], p.down[1], p.down[2]),
                                .samples_a_side = lattice_.is_volume || p.unit < 6 ? settings.samples : 1,
                                .forward = floats(p.forward[0], p.forward[1], p.forward[2]),
                                .is_volume = lattice_.is_volume,
                                .size = floats(p.size[0], p.size[1], p.size[2]),
                                .frames_a_row = static_cast<float>(p.columns),
                                .groups = floats(x.group, y.group, z.group),
                                .dims_unlit_cells = has_focus_,
                                .phases = floats(x.phase, y.phase, z.phase),
                                .hollows_hide_others = hollows_hide_,
                                .gaps = floats(x.gap, y.gap, z.gap),
                                .text_scale = static_cast<float>(settings.scale),
                                .first_frame_centre = floats(p.origin.x, p.origin.y),
                                .frame_step = floats(p.step.x, p.step.y),
                                .clip_low = floats(settings.clip.left, settings.clip.top),
                                .clip_high = floats(settings.clip.right, settings.clip.bottom),
                                .background = palette.background.with_alpha(settings.is_transparent ? 0 : 1),
                                .line = palette.line,
                                .fault = palette.fault,
                                .colors = palette.cells};
    if (uniforms_ == 0) uniforms_ = new_buffer(sizeof uniforms);
    glNamedBufferSubData(uniforms_, 0, sizeof uniforms, &uniforms);
}

std::vector<RayHit> Caster::hits_at(std::span<const Point> points) const {
    if (points.empty()) return {};
    std::vector<RayQuery> queries;
    for (const Point point : points) queries.push_back({floats(point.x, point.y)});
    const u64 bytes = queries.size() * sizeof(RayQuery);
    const GlName buffer = new_buffer(bytes, queries.data());
    use(programs_->cast);
    glUniform1ui(1, points.size());
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 2, buffer);
    dispatch(ceil_div<u64>(points.size(), 128), 1, 1);
    glGetNamedBufferSubData(buffer, 0, static_cast<GLsizeiptr>(bytes), queries.data());
    std::vector<RayHit> hits;
    hits.reserve(queries.size());
    for (const RayQuery& query : queries)
        hits.push_back({lattice_.voxel_numbered(query.voxel_number), {static_cast<u16>(query.code)}});
    return hits;
}

u32 Caster::cast(const Drawing& overlay, int first_row, int rows) {
    texture_.resize({overlay.size.width, rows});
    const std::span<const u32> tiles = tiles_.paint(overlay, first_row, rows);
    if (tiles.size_bytes() > overlay_bytes_) overlay_ = new_buffer(overlay_bytes_ = tiles.size_bytes() / 2 * 3);
    glNamedBufferSubData(overlay_, 0, static_cast<GLsizeiptr>(tiles.size_bytes()), tiles.data());
    use(programs_->cast);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 3, overlay_);
    glUniform1ui(1, 0);
    glBindImageTexture(0, texture_.name(), 0, GL_FALSE, 0, GL_WRITE_ONLY, GL_RGBA8);
    glUniform1i(2, coarseness_);
    glUniform1i(3, first_row);
    dispatch(ceil_div(overlay.size.width, 16 * coarseness_), ceil_div(rows, 8 * coarseness_), 1);
    return texture_.name();
}

} // namespace threadmap::render
