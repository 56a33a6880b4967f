// Pictures of whole programs: by device, and at a step of the timeline.
#include "draw/figures/figure.hpp"
#include "draw/panes/legend.hpp"
#include "draw/render/headless_gl.hpp"
#include "support/paths.hpp"
#include "support/runs.hpp"
#include "work/scene/scene.hpp"

#include <gtest/gtest.h>

#include <set>

namespace threadmap {
namespace {

using render::State;

const std::string half_copied = R"(__global__ void twice(int* y) { y[threadIdx.x] *= 2; }
int main() {
  int host[8] = {0, 1, 2, 3, 4, 5, 6, 7}, *y;
  cudaMalloc(&y, sizeof host);
  cudaMemcpy(y, host, 16, cudaMemcpyHostToDevice);
  cudaMemcpy(y + 4, host + 4, 16, cudaMemcpyHostToDevice);
  twice<<<1, 8>>>(y);
  cudaMemcpy(host, y, sizeof host, cudaMemcpyDeviceToHost);
  cudaFree(y);
}
)";

class Programs : public testing::Test {
protected:
    void show(Outcome outcome, const View& next) {
        view = next;
        if (view.step >= 0)
            outcome = test::runner().at_step(outcome, outcome.plan->program->steps.at(view.step), {}, progress);
        picture = render::gather(outcome, view, progress);
        lattice = render::lattice_of(*picture, view, 1 << 20);
        codes = render::classify(*picture, lattice, render::Coloring(*picture, view), progress);
    }
    render::Code code_of(s64 cell) const { return codes[lattice.number_of(lattice.voxel_of(cell).value())]; }
    std::string legend() const {
        std::string text;
        for (const render::Key& key : render::legend_of(*picture, view, false)) text += key.text + " ";
        return text;
    }
    std::string svg() {
        render::Figure figure(picture, view, {960, 0}, render::Format::Svg, render::Motion::Playback, test::runner(),
                              progress);
        while (figure.advance(progress)) {
        }
        return figure.take_bytes();
    }
    static s64 step_at(const Outcome& outcome, int line) {
        const std::vector<ProgramStep>& steps = outcome.plan->program->steps;
        return std::ranges::find(steps, line, &ProgramStep::line) - steps.begin();
    }

    render::HeadlessGl gl;
    Progress progress;
    View view;
    render::PicturePtr picture;
    render::Lattice lattice;
    std::vector<render::Code> codes;
};

TEST_F(Programs, SeveralDevicesAreToldApartUnlessAnotherColouringIsAskedFor) {
    constexpr s64 frame = s64{4} * 8 * 8;
    Job job = open_input(test::source_path("examples/split_between_gpus.cu")).job;
    job.program.devices = 3;
    show(test::run(job), {});
    for (s64 cell = 0; cell < 6 * frame; ++cell) ASSERT_EQ(code_of(cell).color(), cell / (2 * frame)) << cell;
    EXPECT_EQ(legend(), "Writes to field: device 0 device 1 device 2 ");
    show(picture->outcome, {.color = ColorBy::Block});
    EXPECT_FALSE(legend().contains("device"));

    job.program.devices = 8;
    show(test::run(job), {});
    std::set<u32> colors;
    for (s64 t = 0; t < 6; ++t) colors.insert(code_of(t * frame).color());
    EXPECT_EQ(colors.size(), 6U);

    job.program.devices = 0;
    show(test::run(job), {});
    EXPECT_TRUE(legend().contains("blocks")) << legend();
}

TEST_F(Programs, AStepShowsWhatHasBeenCopiedSoFar) {
    const Outcome outcome = test::run({.source = {"half.cu", half_copied}});
    show(outcome, {.step = step_at(outcome, 4)});
    for (s64 cell = 0; cell < 8; ++cell) EXPECT_EQ(code_of(cell).state(), State::Hollow);

    show(outcome, {.step = step_at(outcome, 5)});
    for (s64 cell = 0; cell < 8; ++cell) EXPECT_EQ(code_of(cell).state(), cell < 4 ? State::Solid : State::Hollow);
    EXPECT_EQ(legend(), "Contents of y: value not set ");
    EXPECT_EQ(picture->most_value, 3);

    show(outcome, {.step = step_at(outcome, 7)});
    EXPECT_TRUE(legend().starts_with("Writes to y")) << legend();
    show(outcome, {.step = step_at(outcome, 8)});
    EXPECT_EQ(picture->most_value, 14);
    EXPECT_TRUE(svg().contains(">14<"));

    // Before the first launch, no setting may look for one.
    for (const Layout layout : {Layout::Array, Layout::Memory, Layout::Launch}) {
        show(outcome, {.layout = layout,
                       .color = ColorBy::Origin,
                       .block_gap = 1,
                       .selection = Selection{},
                       .line = 1,
                       .play_step = 0,
                       .show_source = true,
                       .step = step_at(outcome, 6)});
        EXPECT_TRUE(svg().contains("Contents of y"));
    }
}

TEST_F(Programs, AnArrayThatNoLaunchFollowsShowsWhatItHoldsAtTheEnd) {
    const std::string code = replace_all(replace_all(half_copied, "twice<<<1, 8>>>(y);", ""), "int host", "float host");
    show(test::run({.source = {"half.cu", code}}), {});
    EXPECT_FALSE(legend().contains("not set")) << legend();
    EXPECT_EQ(picture->most_value, 7);
    EXPECT_TRUE(svg().contains("its type is a guess"));
}

} // namespace
} // namespace threadmap
