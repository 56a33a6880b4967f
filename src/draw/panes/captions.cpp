#include "draw/panes/captions.hpp"

#include "draw/panes/page.hpp"

#include <fmt/format.h>

namespace threadmap::render {
namespace {

/// The one that the captions speak of: at a step of a program, the last to have run.
u32 named_launch(const Picture& picture) {
    return picture.subject.launch.value_or(picture.subject.step ? picture.plan().launches.size() - 1 : 0);
}

std::string launch_text(const Picture& picture) {
    const Plan& plan = picture.plan();
    std::string line = plan.launch_line(named_launch(picture));
    if (plan.launches.size() == 1 || picture.threads) return line;
    return fmt::format("{}, {} of {} launches", line, picture.subject.step ? "last" : "first", plan.launches.size());
}

} // namespace

Box add_captions(Drawing& drawing, const Picture& picture, const View& view, const Lattice& lattice, double scale,
                 bool has_numbers) {
    const Palette& palette = palette_of(view.theme);
    const Plan& plan = picture.plan();
    Page page(drawing, view, scale);
    if (view.show_title) {
        if (!view.title.empty()) page.add_paragraph(view.title, 22, palette.text, Font::Medium, true);
        // A passing verdict counts the writes to global arrays, so it would mislead above any other picture.
        const Analysis& analysis = picture.outcome.analysis;
        if (analysis.has_errors() || picture.threads ||
            (!picture.subject.reads && picture.array().space == Space::Global))
            page.add_paragraph(analysis.verdict, 16, analysis.has_errors() ? palette.fault : palette.dim, Font::Regular,
                               true);
    }
    if (view.show_launch && !plan.launches.empty())
        page.add_paragraph(launch_text(picture), 13, palette.dim, Font::Code, false);
    std::vector<std::string> notes = picture.notes;
    notes.insert(notes.end(), lattice.notes.begin(), lattice.notes.end());
    if (!notes.empty()) page.add_paragraph(join(notes, " "), 13, palette.dim, Font::Regular, false);
    if (view.show_legend && (plan.threads() > 0 || picture.subject.contents))
        page.add_legend(legend_of(picture, view, has_numbers));
    if (view.show_source) page.add_source(picture.outcome, named_launch(picture));
    return page.room;
}

} // namespace threadmap::render
