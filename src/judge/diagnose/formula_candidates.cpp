// The least edits of an index under which the recorded visits would cover their array. Thousands are worked out on the
// record, and only the few that fit are run.
#include "code/syntax/addresses.hpp"
#include "code/syntax/values.hpp"
#include "judge/diagnose/address_formula.hpp"
#include "judge/diagnose/candidates.hpp"
#include "judge/diagnose/guarding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <ranges>

namespace threadmap {
namespace {

using enum Node::Kind;
using Change = FormulaChange;

constexpr std::size_t most_arrays = 3;
constexpr std::size_t most_fits = 6;
constexpr std::size_t most_first_halves = 12;
/// Enough to turn most edits down.
constexpr std::size_t visits_of_a_glance = 256;
constexpr u64 most_worked_out_visits = u64{1} << 25U;

struct Edit {
    std::vector<Change> changes;
    int distance = 0; ///< the more it makes up, the farther
};

/// Of the reads, or of the writes.
struct Cover {
    u64 elements = 0;
    bool is_even = true; ///< each of them as often as the others
};

/// An index that the data give need cover nothing, so the thread's own number would only seem better.
bool is_of_the_same_origin(const Node& part, const Operand& other) {
    return !part.is_data || part.terms == 0 ||
           part.function().has([&](const Node& node) { return node.is(Variable, other.text) && node.is_data; });
}

class EditMaker {
public:
    std::vector<Edit> edits;

    void add_those_of(const AddressFormula& formula) {
        const Nodes parts = formula.parts();
        for (const Node* const part : parts) {
            if (!seen_.emplace(part->span, part->kind).second) continue;
            const std::vector<Operand> operands = formula.operands_at(*part);
            if (part->is(Binary) && part->macro.empty())
                add_other_signs(*part);
            else if (!part->is(Choice) && !part->is(Call))
                add_other_words(formula, *part, operands, parts);
            add_extensions(formula, *part, operands);
        }
    }

private:
    static Operand number(s64 value) { return {std::to_string(value), value}; }

    void add(int distance, Change change) { edits.push_back({{std::move(change)}, distance}); }

    void add_other_signs(const Node& part) {
        for (const std::string_view pair : {"+*", "*+", "+-", "-+", "/%", "%/", "/*", "*/"})
            if (part.name == pair.substr(0, 1) && (pair[1] != '*' || !part[1].equals(1)))
                add(0, {&part, Change::Kind::Sign, pair[1]});
        for (const char side : {'<', '>'})
            if (part[side == '<' ? 1 : 0].terms == 0)
                add(side == '<' && part[1].equals(1) ? 0 : 1, {&part, Change::Kind::Keep, side});
    }

    void add_other_words(const AddressFormula& formula, const Node& part, const std::vector<Operand>& operands,
                         const Nodes& parts) {
        const bool is_a_number = part.is(Literal) && part.macro.empty();
        for (const s64 step : {-1, 1})
            if (is_a_number && part.value + step >= 0) add(1, {&part, {}, 0, number(part.value + step)});
        for (const Operand& other : operands) {
            // A size may stand where its own coordinate belongs, as the depth does in `depth * w * h`.
            if (other.varies && !formula.varies(part) && part.is(Name) && part.user().is(Binary, "*") &&
                !formula.varies(part.user()))
                add(2, {&part, {}, 0, other});
            if (other.varies != formula.varies(part) || !is_of_the_same_origin(part, other)) continue;
            const Change change{&part, {}, 0, other};
            add(is_a_number ? 1 : 0, change);
            if (!part.is(Name)) continue;
            Edit everywhere{{change}, 1};
            for (const Node* const later : parts) {
                if (later <= &part || later->function() != part.function() || later->span == part.span) continue;
                if (later->is(Name, part.name)) everywhere.changes.push_back({later, {}, 0, other});
                if (const auto own = std::ranges::find(operands, part.name, &Operand::text);
                    later->is(Name, other.text) && own != operands.end())
                    edits.push_back({{change, {later, {}, 0, *own}}, 1});
            }
            if (everywhere.changes.size() > 1) edits.push_back(std::move(everywhere));
        }
    }

    void add_extensions(const AddressFormula& formula, const Node& part, std::vector<Operand> operands) {
        // A macro's argument is as far out as its use can be edited.
        const bool is_whole = formula.is_whole(part) || !part.function().span.holds(part.user().span);
        const bool varies = formula.varies(part);
        const bool is_a_factor = part.user().is(Binary, "*");
        for (const s64 small : {2, 3, 4}) operands.push_back(number(small));
        for (const Operand& first : operands) {
            const int distance = std::isdigit(first.text.front()) != 0 ? 2 : 1;
            if (!(varies && first.varies) && (!is_a_factor || part.user()[1].holds(part)) && (varies || !is_whole))
                add(distance, {&part, Change::Kind::Extend, '*', first});
            // That would only take away what the data say.
            if (!first.varies && (varies || is_a_factor) && !(part.is_data && varies))
                add(distance + 1, {&part, Change::Kind::Extend, '/', first});
            if (!first.varies || (!is_whole && !(is_a_factor && varies))) continue;
            add(1, {&part, Change::Kind::Extend, '+', first});
            for (const Operand& second : operands)
                if (!second.varies) add(2, {&part, Change::Kind::Extend, '+', first, second});
        }
        for (const char sign : {'-', '+'})
            if (is_whole && varies) add(2, {&part, Change::Kind::Extend, sign, number(1)});
    }

    std::set<std::pair<Span, Node::Kind>> seen_;
};

class Fitter {
public:
    Fitter(const Suspect& suspect, u32 array)
        : suspect_(suspect), array_(suspect.plan.arrays[array]),
          has_a_race_(suspect.outcome.analysis.has_error(FindingKind::Race, array)),
          is_only_unread_(std::ranges::all_of(suspect.outcome.analysis.findings, [](const Finding& finding) {
              return !finding.is_error() || finding.kind == FindingKind::UnreadInput;
          })) {
        for (Visits& visits : visits_to(suspect, array)) formulas_.emplace_back(suspect, array_, std::move(visits));
        for (const bool writes : {false, true}) before_[writes] = cover_of({}, writes).value_or(Cover());
        const ArrayRecord& record = suspect.outcome.record->arrays[array];
        is_faulty_ = {record.reads->totals.strays > 0 || before_[0].elements < wanted(false),
                      record.writes->totals.strays > 0 || before_[1].elements < wanted(true) || clashes_};
    }

    /// The nearest that fit.
    std::vector<Edit> fits() {
        EditMaker maker;
        for (const AddressFormula& formula : formulas_) maker.add_those_of(formula);
        std::ranges::stable_sort(maker.edits, {}, &Edit::distance);
        if (!find_among(maker.edits) && !halves_.empty()) find_among(pairs_from(maker.edits));
        return fits_;
    }

    std::string what_it_reaches(const Edit& edit) {
        const bool writes = moves(edit.changes, true);
        return fmt::format("The {} of {} reach {} of {}.", writes ? "writes" : "reads", array_.name,
                           grouped(before_[writes].elements), counted(wanted(writes), "element"));
    }

private:
    bool find_among(const std::vector<Edit>& edits) {
        for (const Edit& edit : edits) {
            if (fits_.size() == most_fits || work_ > most_worked_out_visits ||
                (!fits_.empty() && edit.distance > fits_.front().distance))
                break;
            const std::optional<u64> print = glance_at(edit.changes);
            if (!print) continue;
            const auto [verdict, is_new] = verdicts_.try_emplace(*print);
            if (is_new) verdict->second = covers(edit);
            if (verdict->second) fits_.push_back(edit);
        }
        return !fits_.empty();
    }

    /// A slip is often made on two axes at once, so each edit that gets further is paired with others of its sort.
    std::vector<Edit> pairs_from(const std::vector<Edit>& edits) const {
        std::vector<Edit> pairs;
        for (const Edit& half : std::views::values(halves_) | std::views::take(most_first_halves))
            for (const Edit& other : edits) {
                const Change &first = half.changes.front(), &second = other.changes.front();
                const Span one = first.node->span, another = second.node->span;
                if (other.changes.size() == 1 && other.distance == half.distance && first.kind == second.kind &&
                    first.sign == second.sign && !one.holds(another) && !another.holds(one))
                    pairs.push_back({{first, second}, half.distance});
            }
        std::ranges::stable_sort(pairs, {}, &Edit::distance);
        return pairs;
    }

    bool covers(const Edit& edit) {
        if (!(is_faulty_[0] && moves(edit.changes, false)) && !(is_faulty_[1] && moves(edit.changes, true)))
            return false;
        for (const bool writes : {true, false}) {
            if (!moves(edit.changes, writes)) continue;
            const std::optional<Cover> cover = cover_of(edit.changes, writes);
            if (cover && cover->elements > before_[writes].elements && edit.changes.size() == 1 && edit.distance <= 1)
                halves_.emplace(cover->elements, edit);
            if (!cover || cover->elements < wanted(writes) || (writes && clashes_) ||
                (!cover->is_even && may_be_chance(edit, writes)))
                return false;
        }
        return true;
    }

    /// Of a cover that is uneven, as a stencil's is. Only a wrong size or sign in all the accesses is believed.
    bool may_be_chance(const Edit& edit, bool writes) const {
        const auto stays = [&](const AddressFormula& formula) {
            return formula.visits.writes == writes && !AddressFormula::Changed(formula, edit.changes).moves();
        };
        return before_[writes].elements >= wanted(writes) || edit.distance > (is_only_unread_ ? 0 : 1) ||
               edit.changes.front().first.varies || std::ranges::any_of(formulas_, stays);
    }

    u64 wanted(bool writes) const {
        // A tile may be padded.
        if (array_.space == Space::Shared) return std::max(before_[writes].elements, before_[!writes].elements);
        return array_.used_elements();
    }

    bool moves(std::span<const Change> changes, bool writes) const {
        return std::ranges::any_of(formulas_, [&](const AddressFormula& formula) {
            return formula.visits.writes == writes && AddressFormula::Changed(formula, changes).moves();
        });
    }

    bool is_inside(s64 offset, u32 bytes) const {
        return offset >= 0 && offset % std::min(bytes, 16U) == 0 &&
               static_cast<u64>(offset) + bytes <= array_.bytes() &&
               (array_.used_row_length == 0 ||
                offset / array_.element_size % array_.axes.back().extent < array_.used_row_length);
    }

    /// A print of where some of the visits go; unset if one strays, or none moves.
    std::optional<u64> glance_at(std::span<const Change> changes) {
        u64 print = 0;
        bool has_moved = false;
        for (const AddressFormula& formula : formulas_) {
            AddressFormula::Changed changed(formula, changes);
            const std::size_t count = formula.visits.offsets.size();
            for (std::size_t i = 0; i < std::min(count, visits_of_a_glance) && changed.moves(); ++i, ++work_) {
                // A prime step falls in with no row or block.
                const std::size_t visit = count - 1 - i * 1'000'003 % count;
                const std::optional<s64> offset = changed.offset_of(visit);
                if (offset && !is_inside(*offset, formula.visits.bytes)) return std::nullopt;
                has_moved |= offset != formula.visits.offsets[visit];
                print = print * 1'000'003 + static_cast<u64>(offset.value_or(-1));
            }
            print = print * 31 + 1;
        }
        return has_moved ? std::optional(print) : std::nullopt;
    }

    /// Unset if a visit that has moved strays.
    std::optional<Cover> cover_of(std::span<const Change> changes, bool writes) {
        counts_.assign(array_.elements(), 0);
        writers_.assign(has_a_race_ && writes && array_.fields.size() == 1 ? array_.elements() : 0, 0);
        clashes_ = false;
        work_ += array_.elements() / 8;
        for (const AddressFormula& formula : formulas_) {
            const Visits& visits = formula.visits;
            AddressFormula::Changed changed(formula, changes);
            for (std::size_t visit = 0; visit < visits.offsets.size() && visits.writes == writes; ++visit, ++work_) {
                const std::optional<s64> offset = changed.offset_of(visit);
                if (offset && is_inside(*offset, visits.bytes))
                    count(visits, visit, *offset);
                else if (offset && changed.moves())
                    return std::nullopt;
            }
        }
        std::erase(counts_, 0);
        return Cover{counts_.size(), std::ranges::adjacent_find(counts_, std::not_equal_to()) == counts_.end()};
    }

    void count(const Visits& visits, std::size_t visit, s64 offset) {
        const s64 size = array_.element_size;
        for (s64 element = offset / size; element * size < offset + visits.bytes; ++element) {
            ++counts_[element];
            if (writers_.empty() || visits.is_atomic || array_.space == Space::Shared) continue;
            const ThreadId own = visits.threads[visit], other = std::exchange(writers_[element], own + 1) - 1;
            clashes_ |= counts_[element] > 1 && other != own && other + 1 != 0 &&
                        suspect_.plan.place_of(other).launch == suspect_.plan.place_of(own).launch;
        }
    }

    const Suspect& suspect_;
    const Array& array_;
    bool has_a_race_;
    bool is_only_unread_;
    std::deque<AddressFormula> formulas_;
    std::array<Cover, 2> before_;                     ///< of the reads, and of the writes
    std::array<bool, 2> is_faulty_{};                 ///< likewise. Sound ones can be reordered in many ways
    std::map<u64, bool> verdicts_;                    ///< by print
    std::multimap<u64, Edit, std::greater<>> halves_; ///< by the elements that they reach
    std::vector<Edit> fits_;
    u64 work_ = 0;
    std::vector<u32> counts_;
    std::vector<ThreadId> writers_; ///< plus one
    bool clashes_ = false;
};

Cause cause_of(const Change& change) {
    const bool divides = change.node->user().is_any(Binary, {"/", "%"}) || change.node->is_any(Binary, {"/", "%"});
    if (change.kind == Change::Kind::Extend && change.first.varies) return Cause::MissingIndexTerm;
    if (change.kind == Change::Kind::Replace && change.first.varies) return Cause::WrongAxis;
    if (change.kind == Change::Kind::Extend)
        return change.sign == '*' || change.sign == '/' ? Cause::WrongStride : Cause::WrongOffset;
    if (divides) return Cause::DivModMismatch;
    if (change.kind == Change::Kind::Sign) return Cause::WrongOperator;
    if (change.kind == Change::Kind::Keep) return change.node->name == "*" ? Cause::WrongStride : Cause::WrongOperator;
    if (change.node->user().is(Binary, "*")) return Cause::WrongStride;
    return change.node->is(Name) ? Cause::WrongBound : Cause::WrongOffset;
}

std::string text_after(const Suspect& suspect, const Change& change) {
    const Node& node = *change.node;
    const auto in_place = [&](const std::string& text, bool is_a_sum) {
        const Node& user = *node.parent;
        const bool stays_whole =
            !user.is(Binary) || user.name == "+" ||
            (!is_a_sum && (user.name == "-" || user[0] == node || (user.name == "*" && change.sign == '*')));
        return stays_whole ? text : "(" + text + ")";
    };
    const bool adds = change.sign == '+' || change.sign == '-';
    switch (change.kind) {
    case Change::Kind::Replace: return change.first.text;
    case Change::Kind::Keep: return suspect.text_of(node[change.sign == '<' ? 0 : 1]);
    case Change::Kind::Sign:
        return in_place(fmt::format("{} {} {}", adds ? suspect.text_of(node[0]) : suspect.as_a_factor(node[0]),
                                    change.sign, suspect.as_a_factor(node[1])),
                        adds);
    default:
        const bool needs_no_parentheses = adds && node.is_any(Binary, {"+", "-", "/", "%"});
        return in_place(
            fmt::format("{} {} {}{}", needs_no_parentheses ? suspect.text_of(node) : suspect.as_a_factor(node),
                        change.sign, change.first.text, change.second.text.empty() ? "" : " * " + change.second.text),
            adds);
    }
}

/// Every input may then be read, but each turn would load the same tile, or take the same factor of a product.
bool takes_the_turn_out_of_a_load(const Suspect& suspect, const Change& change) {
    const Node &node = *change.node, &fill = node.statement(), &loop = fill.around(of_kind(Node::Kind::For));
    const Node* const counter = variable_set_by(loop[2]);
    const auto is_the_counter = [&](const Node& part) { return part.declaration == counter; };
    const Node& read = node.around(is_an_access);
    const bool loads_a_tile = loop.has(calling({"__syncthreads"})) && fill.is(Evaluation) && is_a_fill(suspect, fill) &&
                              fill.find(is_the_counter).size() == 1;
    const bool is_a_factor =
        read && read.user().is(Binary, "*") && read.find(is_the_counter).size() == 1 && is_in_shared_memory(read);
    return counter != nullptr && is_the_counter(node) && (loads_a_tile || is_a_factor) &&
           !std::ranges::contains(code_tokens(text_after(suspect, change)), counter->name, &Token::text);
}

} // namespace

void propose_covering_indices(Suspect& suspect) {
    for (const u32 array : suspect.arrays_at_fault() | std::views::take(most_arrays)) {
        if (suspect.plan.arrays[array].only_counts_strays() || suspect.plan.arrays[array].elements() > u64{1} << 20U)
            continue;
        Fitter fitter(suspect, array);
        for (const Edit& edit : fitter.fits()) {
            if (std::ranges::any_of(edit.changes, std::bind_front(takes_the_turn_out_of_a_load, std::cref(suspect))))
                continue;
            std::vector<TextEdit> edits;
            std::vector<std::string> words;
            for (const Change& change : edit.changes) {
                edits.push_back(replacing(change.node->span, text_after(suspect, change)));
                const Node& node = *change.node;
                words.push_back(change.kind == Change::Kind::Keep && change.sign == '<'
                                    ? fmt::format("leave out {} {}", node.name, suspect.syntax->line_of(node[1]))
                                    : fmt::format("use {} in place of {}", edits.back().replacement,
                                                  suspect.syntax->line_of(node)));
            }
            words.erase(std::ranges::unique(words).begin(), words.end());
            const std::size_t first = suspect.candidates.size();
            suspect.propose(cause_of(edit.changes.front()),
                            fmt::format("{} With {} on line {}, they reach all of them and no more.",
                                        fitter.what_it_reaches(edit), edits.front().replacement,
                                        suspect.line_of(*edit.changes.front().node)),
                            capitalised(join(words, ", and ")), edits);
            for (Candidate& candidate : suspect.candidates | std::views::drop(first)) candidate.covers_an_array = true;
        }
    }
}

} // namespace threadmap
