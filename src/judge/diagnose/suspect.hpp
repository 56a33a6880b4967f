// A failed run and its source, as the makers of candidates need them.
#pragma once

#include "code/syntax/syntax.hpp"
#include "judge/analysis/array_in_code.hpp"
#include "judge/diagnose/cause.hpp"
#include "judge/pipeline/runner.hpp"
#include "run/launch/slots.hpp"

namespace threadmap {

struct Candidate {
    Cause cause{};
    std::string explanation;
    Fix fix;
    /// It is telling even if it mends only some errors, or brings a second fault to light.
    bool is_telling = false;
    bool is_a_sum = false;       ///< of edits that could each stand alone
    bool edits_the_host = false; ///< so its trial needs a new build
    /// It was worked out on the record. Any other that was is its rival, whatever their causes.
    bool covers_an_array = false;
    std::optional<u32> leaves_room_in; ///< an array that it makes large enough for any data
    /// Flags that have the same effect, and show more quickly whether that build is worth it.
    std::vector<Setting> quick_trial;
};

/// A plain statement, or the head of an `if` or a loop.
struct Statement {
    const Node* node = nullptr;
    Nodes parts; ///< in the order of the text, and then those that macros bring

    Nodes where(const NodeTest& test) const;
    bool has(const NodeTest& test) const;
};

/// An edit of what another file holds is never proposed.
TextEdit replacing(Span span, std::string with);
TextEdit before(const Node& node, std::string what);
TextEdit after(const Node& node, std::string what);

/// A line break and the indentation of the node's line.
std::string new_line(const Syntax& syntax, const Node& node);

/// As it is written: a macro that checks a call has statements of its own.
const Node& statement_around(const Node& node);

class Suspect {
public:
    explicit Suspect(const Outcome& failed);
    Suspect(const Outcome& failed, const Launch& at_fault);

    const Outcome& outcome;
    const Plan& plan;
    const Launch& launch; ///< the first that is refused or that the first error names; empty if there is none
    std::shared_ptr<const Syntax> syntax;
    Nodes functions;                   ///< of device code that can run
    std::vector<Statement> statements; ///< of those
    std::vector<Slot> slots;
    /// The names that hold sizes: parameters, macros and constants. 0 where the value is not known.
    std::vector<std::pair<std::string, s64>> sizes;
    const Array* array = nullptr; ///< of the first error that has one
    std::vector<Candidate> candidates;

    /// That of the launch; Nothing if the parser did not find it.
    const Node& kernel() const;
    const Finding* error(FindingKind kind) const;
    std::set<int> racing_lines() const;
    /// Those of the first race.
    bool racers_share_a_block() const;
    /// Those that errors name, in their order.
    std::vector<u32> arrays_at_fault() const;
    /// With those on the line that go through a pointer which cannot be followed.
    Nodes accesses_to(u32 array, int line) const;
    /// To the arrays of the errors of these kinds, or of any.
    Nodes faulty_accesses(const std::set<FindingKind>& kinds = {}) const;
    /// The parts of `statements` that pass the test.
    Nodes where(const NodeTest& test) const;
    bool has(const NodeTest& test) const { return !where(test).empty(); }
    /// A size's name if one has this value, or a product of two; otherwise the number.
    std::string name_for(u64 value) const;
    /// Whether a bound is a bare number, below a size that a program gives its kernel or for an index that its data
    /// give. The array is then too small.
    bool cuts_the_problem_short(const std::string& bound) const;

    std::string text_of(const Node& node) const { return syntax->text_of(node); }
    /// In parentheses if a product would take it apart.
    std::string as_a_factor(const Node& node) const;
    /// Where its name or operator is written.
    int line_of(const Node& node) const;
    std::string new_line(const Node& node) const { return threadmap::new_line(*syntax, node); }
    /// Of statements around that of `site`, with braces if they need them. Either may be empty.
    std::vector<TextEdit> insertion(const Node& site, const std::string& before_it, const std::string& after_it) const;
    /// With its line, if it has that to itself.
    TextEdit removal(const Node& statement) const;

    void propose(Cause cause, std::string explanation, std::string description, std::vector<TextEdit> edits,
                 bool is_telling = false);
    /// All the edits at once, and then each alone.
    void propose_all_or_each(Cause cause, const std::string& explanation, const std::string& description,
                             const std::vector<TextEdit>& edits, bool is_telling = false);
    std::optional<Candidate> first_candidate() const;

private:
    void add_functions();
    /// The same edits in the other subscripts, or shapes of the same kernel's launches, that read the same. Empty if
    /// there are none.
    std::vector<TextEdit> twins_of(const std::vector<TextEdit>& edits) const;

    std::vector<std::pair<const Node*, std::set<u32>>> accesses_; ///< with the arrays behind each
};

} // namespace threadmap
