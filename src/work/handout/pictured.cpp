#include "work/handout/pictured.hpp"

#include "draw/diagrams/choice.hpp"

namespace threadmap::handout {

render::PicturePtr picture_of(const Outcome& outcome, const View& view, Runner& runner, const RunOptions& options,
                              Progress& progress) {
    const std::optional<std::size_t> step = render::valid_step(*outcome.plan, view);
    const Outcome then =
        step ? runner.at_step(outcome, outcome.plan->program->steps[*step], options, progress) : outcome;
    View named = view;
    if (!view.array.empty() && !render::names_several(*then.plan, view))
        named.array = then.plan->arrays[array_named(*then.plan, view.array, "show")].name;
    return render::gather_with_diagram(then, named, runner, progress);
}

void refuse_with_place(const std::string& where, const std::function<void()>& work) {
    try {
        work();
    } catch (const Refusal& refusal) {
        std::vector<Diagnostic> diagnostics = refusal.diagnostics();
        if (!where.empty()) diagnostics.front().message.insert(0, where + ": ");
        throw Refusal(diagnostics);
    }
}

} // namespace threadmap::handout
