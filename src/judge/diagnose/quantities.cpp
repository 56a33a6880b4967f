#include "judge/diagnose/quantities.hpp"

#include "code/syntax/size_constants.hpp"
#include "code/syntax/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

namespace threadmap {
namespace {

using enum Node::Kind;
using Value = std::optional<s64>;

constexpr int deepest = 12;
/// Two of them can be multiplied.
constexpr s64 largest = s64{1} << 40U;

Value combined(std::string_view sign, s64 left, s64 right) {
    if (s64 product = 0; sign == "*") return __builtin_mul_overflow(left, right, &product) ? Value() : product;
    if (sign == "+") return left + right;
    if (sign == "-") return left - right;
    if (sign == "<" || sign == ">=") return (left < right) == (sign == "<");
    if (sign == ">" || sign == "<=") return (left > right) == (sign == ">");
    if (sign == "min") return std::min(left, right);
    if (sign == "max") return std::max(left, right);
    if (right > 0 && sign == "/") return left / right;
    if (right > 0 && sign == "%") return left % right;
    if (right < 0 || right > 30) return std::nullopt;
    if (sign == ">>") return left >> right;
    return sign == "<<" ? combined("*", left, s64{1} << right) : Value();
}

/// What the uses of a template give for one of its values.
Nodes template_arguments_for(const Node& parameter) {
    const Node& owner = *parameter.parent;
    Nodes parameters = owner.children;
    std::erase_if(parameters, [](const Node* node) { return node->role != Node::Role::TemplateParameter; });
    const std::size_t position = std::ranges::find(parameters, &parameter) - parameters.begin();
    Nodes given;
    for (const Node* const use : owner.uses) given.push_back(&(*use)[position]);
    return given;
}

class Evaluator {
public:
    explicit Evaluator(const Suspect& suspect) : suspect_(suspect) {}

    Value of(const Node& expression, int depth = 0) {
        if (depth > deepest_value || ++steps_ > most_steps || (expression.terms != 0 && passed_.empty()))
            return std::nullopt;
        const Value value = computed(expression.is(Variable) ? expression : expression.plain(), depth + 1);
        return value && *value > -largest && *value < largest ? value : Value();
    }

private:
    static constexpr int deepest_value = 24;
    static constexpr int most_steps = 500;

    Value computed(const Node& node, int depth) {
        if (node.is(Variable)) return held_by(node, depth);
        if (node.has_a_value) return node.value;
        if (node.built_in() == "blockDim") return suspect_.launch.block[node.axis()];
        if (node.built_in() == "gridDim") return suspect_.launch.grid[node.axis()];
        if (node.is(Binary) || (node.is_any(Call, {"min", "max"}) && node.arguments().size() == 2)) {
            const std::size_t first = node.is(Call) ? 1 : 0;
            const Value left = of(node[first], depth), right = of(node[first + 1], depth);
            return left && right && node.sort != Node::Sort::Real ? combined(node.name, *left, *right) : Value();
        }
        if (node.is(Choice))
            return of(node[0], depth).and_then([&](s64 test) { return of(node[test != 0 ? 1 : 2], depth); });
        if (node.is(Construct) && node.is_integer() && node.arguments().size() == 1) return of(node[1], depth);
        if (node.is(Call, "size") && node[0].is(Member)) return length_of(node[0][0].plain(), depth);
        if (node.is(Call) && node.declaration != nullptr && node.is_integer()) return result_of(node, depth);
        if (node.is(Member) && node[0].type == "dim3" && node.name.size() == 1)
            if (const Node& made = resolved(node[0]); made.is(Construct) && node.name[0] >= 'x') {
                const Node& side = made[node.name[0] - 'x' + 1];
                return side ? of(side, depth) : 1;
            }
        if (node.is(Name) && node.declaration != nullptr) return of(*node.declaration, depth);
        return node.function().role == Node::Role::Kernel ? given_to_the_kernel(suspect_.text_of(node)) : Value();
    }

    /// Of a vector that keeps the length it was made with.
    Value length_of(const Node& vector, int depth) {
        const Node& made = resolved(vector);
        const auto resizes = [](const Node* use) {
            return use->parent->is_any(Member, {"push_back", "emplace_back", "resize", "assign", "insert", "clear"});
        };
        const bool keeps_it = vector.declaration != nullptr && std::ranges::none_of(vector.declaration->uses, resizes);
        return keeps_it && made.is(Construct) && made.type.contains("vector<") &&
                       suspect_.syntax->text_of(made.mark).starts_with('(')
                   ? of(made[1], depth)
                   : Value();
    }

    Value result_of(const Node& call, int depth) {
        const Node& body = call.declaration->body();
        if (body.children.size() != 1 || !body[0].is(Return)) return std::nullopt;
        std::map<const Node*, Value> passed;
        for (const auto [parameter, argument] : std::views::zip(call.declaration->parameters(), call.arguments()))
            passed[parameter] = of(*argument, depth);
        std::swap(passed, passed_);
        const Value result = of(body[0][0], depth);
        passed_ = std::move(passed);
        return result;
    }

    Value given_to_the_kernel(const std::string& name) const {
        const auto size = std::ranges::find(suspect_.sizes, name, [](const auto& each) { return each.first; });
        return size == suspect_.sizes.end() ? Value() : size->second;
    }

    Value held_by(const Node& variable, int depth) {
        if (!variable.is_integer()) return std::nullopt;
        if (passed_.contains(&variable)) return passed_.at(&variable);
        const bool is_a_parameter = variable.role == Node::Role::Parameter;
        if (changes_of(variable).size() > (variable[1] || is_a_parameter ? 0 : 1)) return std::nullopt;
        if (is_a_parameter && variable.parent->role == Node::Role::Kernel)
            return std::ranges::contains(suspect_.slots, variable.name, &Slot::name)
                       ? given_to_the_kernel(variable.name)
                       : Value();
        std::set<Value> values;
        for (const Node* const value :
             variable.role == Node::Role::TemplateParameter ? template_arguments_for(variable) : values_of(variable))
            values.insert(of(*value, depth));
        return values.size() == 1 && *values.begin() ? *values.begin() : passed_at_the_launch(variable);
    }

    /// The run knows what the text may not, such as a size that was read from a file.
    Value passed_at_the_launch(const Node& variable) const {
        for (const Node* const use : variable.uses) {
            const Node& call = use->user();
            if (call.is(Chevrons) && call.spans_line(suspect_.launch.line) && (call[1] == *use || call[2] == *use))
                return call[1] == *use ? suspect_.launch.grid.x : suspect_.launch.block.x;
            if (!call.is(Call) || !call.parent->is(Chevrons) || !call.parent->spans_line(suspect_.launch.line))
                continue;
            for (const Slot& slot : suspect_.slots)
                if (slot.is_integer() && !slot.name.contains('.') && call[slot.parameter + 1].holds(*use))
                    return given_to_the_kernel(slot.name);
        }
        return std::nullopt;
    }

    const Suspect& suspect_;
    int steps_ = 0;
    std::map<const Node*, Value> passed_; ///< to the function whose result is being worked out
};

/// For an allocation, a set or a copy, or for a helper that returns what it allocates.
bool sizes_memory(const Node* use) {
    const Node& call = use->around(of_kind(Call));
    const Node* const helper = call.declaration;
    return is_an_allocation(call) || call.name.starts_with("cudaMem") ||
           (helper != nullptr && helper->indirections > 0 && helper->has(is_an_allocation) &&
            !helper->has(of_kind(Chevrons)));
}

class Solver {
public:
    Solver(const Suspect& suspect, const Array* array)
        : suspect_(suspect), element_(array == nullptr ? 0 : array->element_size),
          element_size_(array == nullptr ? "" : "sizeof(" + array->type_name + ")") {}

    std::vector<Rewrite> rewrites;

    void solve(const Node& expression, s64 actual, s64 needed, int depth = 0) {
        const Node& node = expression.plain();
        if (actual <= 0 || needed <= 0 || needed >= largest || node.span.empty() || depth > deepest) return;
        if (node.is(SizeOf)) {
            if (needed == element_) return replace(node, element_size_, 0);
            for (const Node* const other : suspect_.syntax->file().find(of_kind(SizeOf)))
                if (other->equals(needed)) return replace(node, suspect_.text_of(*other), 1);
            return;
        }
        const bool is_one_word = !node.is(Binary) || !node.macro.empty();
        if (is_one_word) solve_in_definitions(node, actual, needed, depth);
        if (!is_one_word) solve_in_operands(node, actual, needed, depth);
        if (!is_one_word) add_parentheses(node, needed);
        if (!is_one_word && depth > 0 && node.user().is(Binary) && node.name == "*") {
            if (needed == actual + 1) replace(node, "(" + suspect_.text_of(node) + " + 1)", 2);
            return;
        }
        const std::vector<Quantity> names = quantities_at(suspect_, node);
        for (const Quantity& other : names)
            if (other.value == needed) replace(node, other.name, is_one_word ? 1 : 2);
        if (is_one_word || !node.user().is(Binary)) add_operands(node, actual, needed, names);
        if (!comes_from(node, of_kind(SizeOf)))
            add_products(node, needed, names, "");
        else if (depth == 0 && element_ > 0 && needed % element_ == 0)
            add_products(node, needed / element_, names, " * " + element_size_);
    }

private:
    void replace(const Node& node, const std::string& with, int distance) {
        add(node.span, with, fmt::format("Use {} in place of {}", with, suspect_.syntax->line_of(node)), distance);
    }

    void add(Span span, std::string with, std::string description, int distance) {
        rewrites.push_back({std::move(description), replacing(span, std::move(with)), distance});
    }

    /// Only those of a number of bytes, or of what serves nothing else but the sizes of memory.
    void solve_in_definitions(const Node& word, s64 actual, s64 needed, int depth) {
        if (!word.is(Name) || word.declaration == nullptr) return;
        const Nodes& uses = word.declaration->uses;
        const bool is_no_problem_size = uses.size() == 1 || std::ranges::all_of(uses, sizes_memory);
        // A copy of a size may have been taken from the wrong one.
        if (const Node& value = (*word.declaration)[1].plain();
            !is_no_problem_size && (value.is(Name) || value.is(Subscript) || value.is(Member)) && value.macro.empty())
            for (const Quantity& other : quantities_at(suspect_, value))
                if (other.value == needed) replace(value, other.name, 1);
        for (const Node* const value : values_of(*word.declaration))
            if ((is_no_problem_size || comes_from(*value, of_kind(SizeOf))) &&
                value_of(suspect_, *value).value_or(actual) == actual)
                solve(*value, actual, needed, depth + 1);
    }

    void solve_in_operands(const Node& node, s64 actual, s64 needed, int depth) {
        for (const std::size_t side : {1, 0}) {
            Value other = value_of(suspect_, node[1 - side]);
            // In a template, or of a type that is not known.
            if (!other && node[1 - side].is(SizeOf) && element_ > 0) other = element_;
            if (const Value own = value_of(suspect_, node[side]); !other && own && *own > 0 && node.name == "*")
                other = actual / *own;
            if (!other || *other <= 0) continue;
            if (needed == *other && (side == 1 || node.name == "*" || node.name == "+"))
                add(node.span, suspect_.text_of(node[1 - side]),
                    fmt::format("Leave out {} {}", node.name, suspect_.syntax->line_of(node[side])), 0);
            if (node.name == "*" && needed % *other == 0)
                solve(node[side], actual / *other, needed / *other, depth + 1);
            if (node.name == "+") solve(node[side], actual - *other, needed - *other, depth + 1);
            if (node.name == "-" && side == 0) solve(node[side], actual + *other, needed + *other, depth + 1);
        }
    }

    /// For `n + 1 * sizeof(float)`.
    void add_parentheses(const Node& sum, s64 needed) {
        const Node& first = *operands_of(sum[1], {"*"}).front();
        const Value left = value_of(suspect_, sum[0]), term = value_of(suspect_, first),
                    right = value_of(suspect_, sum[1]);
        if (!sum.is_any(Binary, {"+", "-"}) || first == sum[1] || !left || term <= 0 || !right ||
            combined("*", combined(sum.name, *left, *term).value_or(0), *right / *term) != needed)
            return;
        const Span span{sum.span.begin, first.span.end};
        const std::string text = suspect_.syntax->text_of(span);
        add(span, "(" + text + ")", fmt::format("Put {} in parentheses", text), 0);
    }

    void add_operands(const Node& node, s64 actual, s64 needed, std::vector<Quantity> names) {
        const bool is_enclosed = node.enclosed() != node || !node.user().is_any(Binary, {"*", "/", "%", "-"});
        const auto scale = [&](const char* sign, const std::string& by, int distance) {
            const std::string text = fmt::format("{} {} {}", suspect_.as_a_factor(node), sign, by);
            add(node.span, *sign == '/' && !is_enclosed ? "(" + text + ")" : text,
                (*sign == '*' ? "Multiply by " : "Divide by ") + by, distance);
        };
        const auto shift = [&](const std::string& by, int distance) {
            const std::string text = fmt::format("{} {} {}", suspect_.text_of(node), needed > actual ? '+' : '-', by);
            replace(node, is_enclosed ? text : "(" + text + ")", distance);
        };
        const bool has_bytes = comes_from(node, of_kind(SizeOf));
        const Node* product = &node.user();
        while (product->user().is(Binary, "*")) product = &product->user();
        if (element_ > 1 && needed == actual * element_ && !has_bytes && !product->has(of_kind(SizeOf)))
            scale("*", element_size_, 0);
        if (element_ > 1 && actual == needed * element_ && !node.user().has(of_kind(SizeOf)))
            scale("/", element_size_, 0);
        if (std::abs(needed - actual) == 1 && node.is(Literal) && node.macro.empty())
            replace(node, std::to_string(needed), 2);
        else if (std::abs(needed - actual) == 1 && !has_bytes)
            shift("1", 2);
        for (const char* const small : {"2", "3", "4"}) names.push_back({small, *small - '0'});
        for (const auto& [name, value] : names) {
            const int distance = std::isdigit(name.front()) != 0 ? 3 : 2;
            if (value > 1 && combined("*", actual, value) == needed) scale("*", name, distance);
            if (value > 1 && combined("*", needed, value) == actual) scale("/", name, distance);
            if (has_bytes || distance == 3 || name == suspect_.text_of(node)) continue;
            if (value == std::abs(needed - actual)) shift(name, 3);
            if (2 * value == std::abs(needed - actual)) shift("2 * " + name, 3);
        }
    }

    void add_products(const Node& node, s64 count, const std::vector<Quantity>& names, const std::string& unit) {
        for (auto first = names.begin(); first != names.end(); ++first) {
            if (first->value == count && !unit.empty()) replace(node, first->name + unit, 2);
            for (auto second = first; second != names.end(); ++second)
                if (first->value > 1 && second->value > 1 && combined("*", first->value, second->value) == count)
                    replace(node, fmt::format("{} * {}{}", second->name, first->name, unit), 4);
        }
    }

    const Suspect& suspect_;
    s64 element_;
    std::string element_size_;
};

} // namespace

std::optional<s64> value_of(const Suspect& suspect, const Node& expression) {
    return Evaluator(suspect).of(expression);
}

std::string bytes_in_a_container(const Suspect& suspect, const Node& container) {
    return fmt::format("{0}.size() * sizeof({0}[0])", suspect.text_of(container));
}

bool is_a_whole_array(const Suspect& suspect, const Node& name) {
    return name.is(Name) && name.declaration != nullptr && name.declaration->role != Node::Role::Parameter &&
           suspect.text_of(*name.declaration).contains(name.name + "[");
}

bool is_an_allocation(const Node& node) {
    return node.is(Call) && node.name.contains("lloc");
}

bool halves(const Node& node) {
    return (node.name.starts_with("/") && node[1].equals(2)) || (node.name.starts_with(">>") && node[1].equals(1));
}

Nodes variables_in_sight_of(const Node& site) {
    const auto is_in_sight = [&](const Node& node) {
        if (!node.is(Variable) || &node > &site || node.holds(site) || node.role == Node::Role::Field) return false;
        return node.function() ? node.around([](const Node& outer) {
                                         return outer.is(Block) || outer.is(For) || outer.is(Function);
                                     })
                                     .holds(site)
                               : node.parent->is(File);
    };
    Nodes found = site.around(of_kind(File)).find(is_in_sight);
    std::ranges::reverse(found);
    return found;
}

std::vector<Quantity> quantities_at(const Suspect& suspect, const Node& site) {
    std::vector<Quantity> found;
    const auto add = [&](const std::string& name, Value value) {
        if (value > 0 && !std::ranges::contains(found, name, &Quantity::name)) found.push_back({name, *value});
    };
    for (const Node* const variable : variables_in_sight_of(site)) add(variable->name, value_of(suspect, *variable));
    for (const SizeConstant& constant : size_constants(*suspect.syntax))
        if (constant.function.empty() && constant.line <= site.line) add(constant.name, constant.value);
    if (site.function().role != Node::Role::Kernel) return found;
    for (const auto& [name, value] : suspect.sizes)
        if (name.contains('.')) add(name, value);
    return found;
}

std::vector<Rewrite> rewrites_of(const Suspect& suspect, const Node& expression, const Wanted& wanted) {
    Solver solver(suspect, wanted.array);
    if (wanted.actual != wanted.needed) solver.solve(expression, wanted.actual, wanted.needed);
    std::ranges::stable_sort(solver.rewrites, {}, &Rewrite::distance);
    return std::move(solver.rewrites);
}

} // namespace threadmap
