#include "work/handout/slides.hpp"

#include "draw/panes/page.hpp"
#include "draw/render/renderer.hpp"
#include "work/scene/changes.hpp"

#include <fmt/format.h>

namespace threadmap::handout {
namespace {

using namespace render;

constexpr Size slide_size{1280, 720};
constexpr double slide_scale = 1.25;

Drawing drawing_of(const Slide& slide, const std::string& number, Renderer& renderer) {
    const Palette& palette = palette_of(slide.view.theme);
    Drawing drawing{slide_size};
    drawing.add_box({0, 0, slide_size.width, slide_size.height}, palette.background);
    Page page(drawing, slide.view, slide_scale);
    const Text folio{number, {page.room.right, page.room.bottom - 12}, 15, palette.dim, 1};
    drawing.items.emplace_back(folio);
    page.room.right = folio.box().left - 24;
    page.add_paragraph(slide.caption, 19, palette.text, Font::Regular, false);
    if (page.room.bottom < slide_size.height / 2.0) throw Refusal("its caption leaves no room for the picture");
    const int height = static_cast<int>(std::min(page.room.bottom, folio.box().top));
    renderer.lay_out(slide.picture, slide.view, {{slide_size.width, height}, slide_scale});
    std::ranges::move(renderer.vectors().items, std::back_inserter(drawing.items));
    return drawing;
}

} // namespace

std::vector<Slide> slides_of(const Scene& scene, Runner& runner, const RunOptions& options, Progress& progress) {
    std::vector<Slide> slides;
    for (const Scene& step : scenes_of_steps(scene))
        refuse_with_place(fmt::format("step {}", slides.size() + 1), [&] {
            View view = step.view;
            if (view.title.empty()) view.title = step.lesson.title;
            const Outcome outcome = runner.run(job_of(step), options, progress);
            slides.push_back({picture_of(outcome, view, runner, options, progress), view,
                              scene.course.steps[slides.size()].caption});
        });
    return slides;
}

std::string to_pdf(const std::vector<Slide>& slides) {
    Renderer renderer;
    std::vector<Drawing> pages;
    for (const Slide& slide : slides)
        refuse_with_place(fmt::format("step {}", pages.size() + 1), [&] {
            pages.push_back(drawing_of(slide, fmt::format("{} / {}", pages.size() + 1, slides.size()), renderer));
        });
    return render::to_pdf(pages);
}

} // namespace threadmap::handout
