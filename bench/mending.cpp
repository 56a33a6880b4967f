// How many planted slips are found, and how many of the fixes give the right output back.
#include "base/files.hpp"
#include "bench.hpp"
#include "judge/diagnose/diagnose.hpp"
#include "slips.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

namespace threadmap::bench {
namespace {

constexpr std::size_t most_tries_for_a_kind = 4;
constexpr int most_fixes_in_turn = 3;

struct Tally {
    u64 planted = 0;
    u64 found = 0;
    u64 restored = 0;
    u64 misled = 0;
};

class Mender {
public:
    std::map<std::string, Tally> tallies;
    std::vector<double> searches; ///< seconds
    u64 false_alarms = 0;

    void try_program(const std::string& name, const std::string& program, u64 seed) {
        Outcome right = run({{name + ".cu", helpers_ + program}});
        const std::string output = right.plan->program->output;
        diagnose(right, runner_, progress_);
        if (right.analysis.has_errors()) {
            ++false_alarms;
            return report(name, "is right, but: " + right.analysis.verdict);
        }
        std::mt19937_64 random(seed);
        for (auto& [kind, slips] : slips_in(program)) {
            for (std::size_t i = 0; i < most_tries_for_a_kind && !slips.empty(); ++i) {
                const TextEdit slip = slips[random() % slips.size()];
                std::erase(slips, slip);
                const std::string text = apply_edits(program, {slip});
                const Outcome wrong = run({{name + ".cu", helpers_ + text}});
                if (wrong.plan->program->output == output) continue;
                if (const std::string failure = mend(wrong, output, tallies[kind]); !failure.empty())
                    report(name + ", " + kind,
                           failure + " | " + std::string(trim(line_text(text, line_at(text, slip.offset)))));
                break;
            }
        }
    }

private:
    Outcome run(const Job& job) {
        return runner_.run(job,
                           {.backend = BackendChoice::Cpu, .depth = Depth::Errors, .limits = {.loop_budget = 1 << 18}},
                           progress_);
    }

    /// Applies fixes as a user would. Returns how that failed; empty if it did not.
    std::string mend(Outcome outcome, const std::string& output, Tally& tally) {
        ++tally.planted;
        std::string fixes;
        for (int turn = 0; turn <= most_fixes_in_turn; ++turn) {
            const double seconds = seconds_for([&] { diagnose(outcome, runner_, progress_); });
            if (!outcome.analysis.has_errors() && turn == 0) return "missed";
            if (!outcome.analysis.has_errors()) {
                const bool is_right = outcome.plan->program->output == output;
                ++(is_right ? tally.restored : tally.misled);
                return is_right ? "" : "wrong after " + fixes;
            }
            if (turn == 0) {
                ++tally.found;
                searches.push_back(seconds);
            }
            const auto fixed =
                std::ranges::find_if(outcome.analysis.findings, [](const Finding& f) { return f.fix.has_value(); });
            if (fixed == outcome.analysis.findings.end()) break;
            fixes += fixed->fix->description + "; ";
            outcome = run(apply_fix(outcome.job, *fixed->fix));
        }
        return "not mended: " + fixes + outcome.analysis.verdict;
    }

    std::string helpers_ = read_file(SLIPS_DIR "/helpers.cuh", max_text_file_bytes);
    Runner runner_;
    Progress progress_;
};

void report_tally(const std::string& what, const Tally& tally) {
    report(what, fmt::format("{} planted, {} found, {} mended, {} given a wrong fix", tally.planted, tally.found,
                             tally.restored, tally.misled));
}

} // namespace

void measure_slips(const std::string& only) {
    const char* const seed = std::getenv("THREADMAP_SEED");
    const std::string programs = read_file(SLIPS_DIR "/programs.txt", max_text_file_bytes);
    Mender mender;
    u64 count = 0;
    for (std::size_t start = 0; start != std::string::npos; ++count) {
        const std::size_t body = programs.find('\n', start) + 1;
        const std::string name = programs.substr(start + 4, body - start - 5);
        start = programs.find("=== ", body);
        if (name.contains(only))
            mender.try_program(name, programs.substr(body, start - body),
                               1000 * (seed == nullptr ? 1 : std::stoull(seed)) + count);
    }
    Tally all;
    for (const auto& [kind, tally] : mender.tallies) {
        report_tally("Slips of the kind: " + kind, tally);
        all = {all.planted + tally.planted, all.found + tally.found, all.restored + tally.restored,
               all.misled + tally.misled};
    }
    report_tally("All slips", all);
    report("Right programs with an error", std::to_string(mender.false_alarms));
    std::ranges::sort(mender.searches);
    if (!mender.searches.empty())
        report("A search for a fix", fmt::format("{:.1f} s, and {:.1f} s at most",
                                                 mender.searches[mender.searches.size() / 2], mender.searches.back()));
}

} // namespace threadmap::bench
