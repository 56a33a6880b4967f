// The real renderer, through EGL: pixels, picked cells and files.
#include "draw/figures/figure.hpp"
#include "draw/panes/camera.hpp"
#include "draw/panes/codes.hpp"
#include "draw/panes/drawing.hpp"
#include "draw/render/headless_gl.hpp"
#include "support/runs.hpp"
#include "work/scene/scene.hpp"

#include <gtest/gtest.h>
#include <png.h>
#include <pugixml.hpp>

namespace threadmap::render {
namespace {

class Pictures : public testing::Test {
protected:
    void show(const Outcome& outcome, const View& view, Size size = {900, 600}) {
        picture = gather(outcome, view, progress);
        renderer.draw(picture, view, {.size = size});
        image = renderer.image();
    }
    void show(const Formula& formula, View view = {}) {
        view.labels = CellLabel::None;
        show(test::run(to_job(formula)), view);
    }

    Color color_at(Point at) const {
        const u8* const pixel =
            &image.pixels[4 * (static_cast<std::size_t>(at.y) * image.size.width + static_cast<std::size_t>(at.x))];
        return Color::hex(pixel[0] << 16U | pixel[1] << 8U | pixel[2]).with_alpha(static_cast<float>(pixel[3]) / 255);
    }
    static bool is_near(Color a, Color b) {
        return std::abs(a.r - b.r) + std::abs(a.g - b.g) + std::abs(a.b - b.b) < 0.04F;
    }
    bool has_color(s64 cell, Color color) const { return is_near(color_at(renderer.place_of(cell).value()), color); }
    s64 picked_at(s64 cell) const { return renderer.pick(renderer.place_of(cell).value()).value().cell; }

    HeadlessGl gl;
    Renderer renderer;
    Progress progress;
    PicturePtr picture;
    Image image;
    const Palette& dark = palette_of(Theme::Dark);
};

TEST_F(Pictures, EachCellHasItsBlocksColourAndCanBePicked) {
    show(Formula{});
    for (s64 cell = 0; cell < 120; ++cell) {
        EXPECT_TRUE(has_color(cell, dark.cells[color_of_block({3, 3}, cell / 48 * 3 + cell % 12 / 4)])) << cell;
        EXPECT_EQ(picked_at(cell), cell);
    }
    EXPECT_FALSE(renderer.pick({3, 300}));
}

TEST_F(Pictures, UnwrittenCellsAreHollowAndStraysAreGhostsInEveryMode) {
    for (const ColorBy by : {ColorBy::Block, ColorBy::Thread, ColorBy::Warp, ColorBy::Lane, ColorBy::Launch,
                             ColorBy::Count, ColorBy::Value}) {
        show({.rank = 1,
              .extent = {8},
              .block = {5},
              .flattening = Flattening::Custom,
              .custom_offset = "x + 1",
              .guard = Guard::None},
             {.color = by});
        EXPECT_TRUE(has_color(0, dark.background));
        EXPECT_FALSE(has_color(1, dark.background));
        EXPECT_TRUE(has_color(9, dark.fault));
        EXPECT_EQ(picked_at(9), 9);
    }
}

TEST_F(Pictures, ASelectionDimsTheRest) {
    show(Formula{}, {.selection = Selection{.block = 1}});
    EXPECT_TRUE(has_color(4, dark.cells[color_of_block({3, 3}, 1)]));
    EXPECT_TRUE(has_color(0, dark.cells[0].mixed(dark.background, 0.78F)));
}

TEST_F(Pictures, ACutShowsTheInsideOfAVolume) {
    const Formula volume{.rank = 3, .extent = {6, 6, 6}, .block = {2, 2, 2}};
    constexpr s64 inner = (3 * 6 + 3) * 6 + 3;
    show(volume, {.camera = seen_from(Side::Front)});
    EXPECT_EQ(picked_at(inner), inner % 36);
    show(volume, {.cuts = {{"z", 3, 5}}, .camera = seen_from(Side::Front)});
    EXPECT_EQ(picked_at(inner), inner);
    EXPECT_FALSE(renderer.place_of(0));
}

TEST_F(Pictures, PlaybackFillsOneBlockAtATime) {
    show(Formula{}, {.play_step = 1});
    EXPECT_TRUE(has_color(0, dark.cells[0]) && has_color(4, dark.background));
    EXPECT_EQ(picture->playback->steps(), 9U);
}

TEST_F(Pictures, TheLaunchViewPicksThreads) {
    show(Formula{}, {.layout = Layout::Launch});
    EXPECT_EQ(renderer.pick(renderer.place_of(137).value())->thread, 137U);
    EXPECT_EQ(picture->threads->at(8, 9), ThreadState::Idle);
}

TEST_F(Pictures, OriginsTellATransposeFromACopy) {
    show(test::run(job_of(open_input("transpose-tiled"))), {.array = "out", .color = ColorBy::Origin});
    EXPECT_EQ(picture->origins->at(3 * 64 + 5), (Origin{1, 5 * 32 + 3}));
}

TEST_F(Pictures, OneBadCellInAMillionIsSeenAndReached) {
    constexpr s64 bad = (50 * 100 + 60) * 100 + 70;
    const Outcome outcome =
        test::run(to_job({.rank = 3,
                          .extent = {100, 100, 100},
                          .block = {32, 4, 2},
                          .flattening = Flattening::Custom,
                          .custom_offset = "(z * ny + y) * nx + x + (x == 70 && y == 60 && z == 50)"}));
    show(outcome, {}, {400, 300});
    const Point place = renderer.place_of(bad).value();
    int red = 0;
    for (int x = -16; x <= 16; ++x)
        for (int y = -16; y <= 16; ++y) red += is_near(color_at(place + Point{1.0 * x, 1.0 * y}), dark.fault) ? 1 : 0;
    EXPECT_GT(red, 10);
    show(outcome, renderer.going_to(bad), {400, 300});
    EXPECT_NEAR(renderer.place_of(bad)->x, renderer.fitted().centre().x, 30);
}

TEST_F(Pictures, TheBackgroundCanBeClear) {
    show(Formula{}, {.transparent = true});
    EXPECT_EQ(color_at({2, 2}).a, 0);
    EXPECT_EQ(color_at(renderer.place_of(5).value()).a, 1);
}

TEST_F(Pictures, NoLabelOfAnyLessonIsClippedOrCollides) {
    for (const Lesson& lesson : lessons()) {
        View view = lesson.scene.view;
        view.title = lesson.scene.lesson.title;
        view.show_source = true;
        picture = gather_with_diagram(test::run(job_of(lesson.scene)), view, test::runner(), progress);
        const Canvas canvas = figure_canvas(*picture, view, {1000, 0});
        renderer.draw(picture, view, canvas);
        std::vector<Text> texts;
        for (const auto& item : renderer.vectors().items)
            if (const Text* const text = std::get_if<Text>(&item)) texts.push_back(*text);
        EXPECT_TRUE(std::ranges::contains(texts, view.title, &Text::text)) << lesson.name;
        const Box page{0, 0, 1.0 * canvas.size.width, 1.0 * canvas.size.height};
        std::vector<Box> boxes;
        for (const Text& text : texts) {
            const Box box = text.box().grown(-1);
            EXPECT_TRUE(page.holds(box)) << lesson.name << ": " << text.text;
            EXPECT_TRUE(std::ranges::none_of(boxes, [&](const Box& other) { return other.overlaps(box); }))
                << lesson.name << ": " << text.text;
            boxes.push_back(box);
        }
    }
}

TEST_F(Pictures, AUsersTextStaysTextInSvg) {
    const View view{.title = "</text><script>&\"é"};
    show(Formula{});
    pugi::xml_document svg;
    Figure figure(picture, view, {800, 0}, Format::Svg, {}, test::runner(), progress);
    ASSERT_FALSE(figure.advance(progress));
    ASSERT_TRUE(svg.load_string(figure.take_bytes().c_str()));
    EXPECT_TRUE(svg.find_node([&](pugi::xml_node node) { return node.text().get() == view.title; }));
    EXPECT_TRUE(svg.select_nodes("//script|//image").empty());
}

TEST_F(Pictures, APngMadeInStepsIsTheOneDrawnAtOnce) {
    const View view{.transparent = true};
    const Size size{1999, 1203};
    show(Formula{});
    renderer.draw(picture, view, figure_canvas(*picture, view, size));
    Figure figure(picture, view, size, Format::Png, {}, test::runner(), progress);
    ASSERT_TRUE(figure.advance(progress));
    EXPECT_NEAR(progress.fraction(), 0.5, 0.4);
    while (figure.advance(progress)) {
    }
    const std::string bytes = figure.take_bytes();
    png_image png{.version = PNG_IMAGE_VERSION};
    ASSERT_TRUE(png_image_begin_read_from_memory(&png, bytes.data(), bytes.size()));
    std::vector<u8> pixels(std::size_t{4} * png.width * png.height);
    ASSERT_TRUE(png_image_finish_read(&png, nullptr, pixels.data(), 0, nullptr));
    EXPECT_TRUE(pixels == renderer.image().pixels);
}

TEST_F(Pictures, AFigureCanBeCancelledHalfWay) {
    show(Formula{});
    Figure figure(picture, {}, {2000, 2000}, Format::Png, {}, test::runner(), progress);
    ASSERT_TRUE(figure.advance(progress));
    progress.cancel();
    EXPECT_THROW(figure.advance(progress), Cancelled);
}

TEST_F(Pictures, FromInteropAreThoseFromTheCpu) {
    SKIP_WITHOUT_GPU();
    Runner runner(gl.for_engine());
    if (!runner.gpu().info().has_interop) GTEST_SKIP() << runner.gpu().info().why_no_interop;
    for (const Lesson& lesson : lessons())
        for (const ColorBy by : {ColorBy::Block, ColorBy::Thread, ColorBy::Warp, ColorBy::Launch, ColorBy::Count}) {
            const Job job = job_of(lesson.scene);
            show(test::run(job), {.color = by});
            const Image wanted = image;
            show(runner.run(job, {.backend = BackendChoice::Cuda}, progress), {.color = by});
            EXPECT_TRUE(picture->outcome.record->arrays[0].writes->in_gl());
            EXPECT_TRUE(image.pixels == wanted.pixels) << lesson.name << ", colouring " << static_cast<int>(by);
        }
    show(Formula{});
}

} // namespace
} // namespace threadmap::render
