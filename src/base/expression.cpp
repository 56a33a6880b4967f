#include "base/expression.hpp"

#include "base/diagnostic.hpp"
#include "base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

namespace threadmap {

// clang-format off
enum class Expression::Op : u8 {
    Constant, Name, Choose, Or, And, Not, BitOr, BitXor, BitAnd, ShiftLeft, ShiftRight, Remainder, CeilDiv,
    Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, Add, Subtract, Multiply, Divide, Min, Max,
    Abs, Pow, Sqrt, Exp, Log, Sin, Cos, Floor, Ceil,
};
// clang-format on

namespace {

[[noreturn]] void refuse(std::string_view problem, const std::string& text, std::string hint = {}) {
    throw Refusal(fmt::format("{} in '{}'", problem, text), std::move(hint));
}

std::optional<s64> size_of_type(std::string_view type) {
    if (type.ends_with('*')) return 8;
    if (type.starts_with("unsigned ")) type.remove_prefix(9);
    constexpr std::array<std::string_view, 4> by_size{" char bool int8_t uint8_t ", " short half int16_t uint16_t ",
                                                      " int uint unsigned float int32_t uint32_t ",
                                                      " long long double size_t int64_t uint64_t "};
    const bool is_vector = type.size() > 1 && type.back() >= '1' && type.back() <= '4';
    const s64 count = is_vector ? type.back() - '0' : 1;
    const std::string word = fmt::format(" {} ", type.substr(0, type.size() - (is_vector ? 1 : 0)));
    for (std::size_t i = 0; i < by_size.size(); ++i)
        if (by_size[i].contains(word)) return count << i;
    return std::nullopt;
}

} // namespace

double to_double(Number number) {
    return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

class Expression::Parser {
public:
    explicit Parser(Expression& expression) : out_(expression), rest_(expression.text_) {}

    void parse() {
        conditional();
        if (!trim(rest_).empty()) unexpected();
    }

private:
    struct Operator {
        std::string_view spelling;
        Op op;
        int rank; ///< precedence, or for a function the number of arguments
    };

    [[noreturn]] void unexpected() const {
        if (trim(rest_).empty()) refuse("a value is missing at the end", out_.text_);
        refuse(fmt::format("unexpected '{}'", trim(rest_)), out_.text_);
    }

    bool accept(std::string_view spelling) {
        rest_ = trim(rest_);
        if (!rest_.starts_with(spelling)) return false;
        rest_.remove_prefix(spelling.size());
        return true;
    }

    void expect(std::string_view spelling) {
        if (!accept(spelling)) refuse(fmt::format("'{}' is missing", spelling), out_.text_);
    }

    int add(Node node) {
        out_.nodes_.push_back(node);
        return static_cast<int>(out_.nodes_.size()) - 1;
    }
    int constant(Number value) { return add({.op = Op::Constant, .value = value}); }

    int nested(int (Parser::*rule)()) {
        if (++depth_ > max_expression_nesting)
            throw Refusal(fmt::format("an expression is nested deeper than the limit of {}", max_expression_nesting));
        const int node = (this->*rule)();
        --depth_;
        return node;
    }

    int conditional() {
        const int condition = binary(0);
        if (!accept("?")) return condition;
        const int then = nested(&Parser::conditional);
        expect(":");
        return add({Op::Choose, condition, then, nested(&Parser::conditional)});
    }

    int binary(int lowest_rank) {
        static constexpr auto operators = std::to_array<Operator>({{"||", Op::Or, 0},
                                                                   {"&&", Op::And, 1},
                                                                   {"==", Op::Equal, 5},
                                                                   {"!=", Op::NotEqual, 5},
                                                                   {"<=", Op::LessEqual, 6},
                                                                   {">=", Op::GreaterEqual, 6},
                                                                   {"<<", Op::ShiftLeft, 7},
                                                                   {">>", Op::ShiftRight, 7},
                                                                   {"|", Op::BitOr, 2},
                                                                   {"^", Op::BitXor, 3},
                                                                   {"&", Op::BitAnd, 4},
                                                                   {"<", Op::Less, 6},
                                                                   {">", Op::Greater, 6},
                                                                   {"+", Op::Add, 8},
                                                                   {"-", Op::Subtract, 8},
                                                                   {"*", Op::Multiply, 9},
                                                                   {"/", Op::Divide, 9},
                                                                   {"%", Op::Remainder, 9}});
        int left = unary();
        for (;;) {
            rest_ = trim(rest_);
            const auto* found =
                std::ranges::find_if(operators, [&](const Operator& o) { return rest_.starts_with(o.spelling); });
            if (found == operators.end() || found->rank < lowest_rank) return left;
            expect(found->spelling);
            left = add({found->op, left, binary(found->rank + 1)});
        }
    }

    int unary() {
        if (accept("+")) return nested(&Parser::unary);
        if (accept("-")) return add({Op::Multiply, constant(s64{-1}), nested(&Parser::unary)});
        if (accept("~")) return add({Op::BitXor, constant(s64{-1}), nested(&Parser::unary)});
        if (accept("!")) return add({Op::Not, nested(&Parser::unary)});
        if (accept("(")) {
            const int inner = nested(&Parser::conditional);
            expect(")");
            return inner;
        }
        if (rest_.empty()) unexpected();
        if (is_digit(rest_[0]) || rest_[0] == '.') return constant(number());
        if (!is_word_character(rest_[0]) && rest_[0] != '#') unexpected();
        return named();
    }

    std::string_view take(std::size_t count) {
        const std::string_view taken = rest_.substr(0, count);
        rest_.remove_prefix(taken.size());
        return taken;
    }

    Number number() {
        const bool is_hex = rest_.starts_with("0x") || rest_.starts_with("0X");
        const auto continues = [&](std::size_t i) {
            const bool after_exponent = !is_hex && (rest_[i - 1] == 'e' || rest_[i - 1] == 'E');
            return is_word_character(rest_[i]) || rest_[i] == '.' ||
                   (after_exponent && (rest_[i] == '+' || rest_[i] == '-'));
        };
        std::size_t length = 1;
        while (length < rest_.size() && continues(length)) ++length;
        const std::string_view word = take(length);
        const bool is_real = !is_hex && word.find_first_of(".eEfF") != std::string_view::npos;
        const char* end = word.data() + word.find_last_not_of(is_real ? "fF" : "uUlL") + 1;
        s64 whole = 0;
        double real = 0;
        const int base = is_hex ? 16 : (word[0] == '0' ? 8 : 10);
        const auto [stop, error] = is_real ? std::from_chars(word.begin(), end, real)
                                           : std::from_chars(word.begin() + (is_hex ? 2 : 0), end, whole, base);
        if (error == std::errc::result_out_of_range) refuse(fmt::format("{} does not fit 64 bits", word), out_.text_);
        if (error != std::errc{} || stop != end) refuse(fmt::format("'{}' is not a number", word), out_.text_);
        return is_real ? Number(real) : Number(whole);
    }

    int named() {
        std::size_t length = 1;
        while (length < rest_.size() &&
               (is_word_character(rest_[length]) || std::string_view(".[]").contains(rest_[length])))
            ++length;
        const std::string_view name = take(length);
        if (name == "true" || name == "false") return constant(s64{name == "true"});
        if (accept("(")) return name == "sizeof" ? type_size() : call(name);
        const auto index = std::ranges::find(out_.names_, name) - out_.names_.begin();
        if (index == std::ssize(out_.names_)) out_.names_.emplace_back(name);
        return add({Op::Name, static_cast<int>(index)});
    }

    int type_size() {
        const std::string_view type = trim(take(rest_.find(')')));
        expect(")");
        const std::optional<s64> size = size_of_type(type);
        if (!size) refuse(fmt::format("the size of '{}' is not known", type), out_.text_, "Give it as a number.");
        return constant(*size);
    }

    int call(std::string_view name) {
        static constexpr auto functions = std::to_array<Operator>({{"ceil_div", Op::CeilDiv, 2},
                                                                   {"min", Op::Min, 2},
                                                                   {"max", Op::Max, 2},
                                                                   {"pow", Op::Pow, 2},
                                                                   {"abs", Op::Abs, 1},
                                                                   {"sqrt", Op::Sqrt, 1},
                                                                   {"exp", Op::Exp, 1},
                                                                   {"log", Op::Log, 1},
                                                                   {"sin", Op::Sin, 1},
                                                                   {"cos", Op::Cos, 1},
                                                                   {"floor", Op::Floor, 1},
                                                                   {"ceil", Op::Ceil, 1}});
        const auto* found = std::ranges::find(functions, name, &Operator::spelling);
        if (found == functions.end())
            refuse(fmt::format("unknown function '{}'", name), out_.text_,
                   "There are ceil_div, min, max, abs, pow, sqrt, exp, log, sin, cos, floor and ceil.");
        const int first = nested(&Parser::conditional);
        int second = first;
        if (found->rank == 2) {
            expect(",");
            second = nested(&Parser::conditional);
        }
        expect(")");
        return add({found->op, first, second});
    }

    Expression& out_;
    std::string_view rest_;
    int depth_ = 0;
};

class Expression::Evaluator {
public:
    Evaluator(const Expression& expression, std::span<const Number> values) : in_(expression), values_(values) {}

    Number value(int index) const {
        const Node& node = in_.nodes_[index];
        switch (node.op) {
        case Op::Constant: return node.value;
        case Op::Name: return values_[node.first];
        case Op::Choose: return value(holds(node.first) ? node.second : node.third);
        case Op::Or: return s64{holds(node.first) || holds(node.second)};
        case Op::And: return s64{holds(node.first) && holds(node.second)};
        case Op::Not: return s64{!holds(node.first)};
        default: break;
        }
        const Number a = value(node.first);
        const Number b = node.second == node.first ? a : value(node.second);
        const bool whole = std::holds_alternative<s64>(a) && std::holds_alternative<s64>(b);
        if (whole && node.op <= Op::Abs) return on_integers(node.op, std::get<s64>(a), std::get<s64>(b));
        return on_reals(node.op, to_double(a), to_double(b));
    }

private:
    bool holds(int index) const { return to_double(value(index)) != 0; }

    template <typename T> Number on_either(Op op, T a, T b) const {
        switch (op) {
        case Op::Equal: return s64{a == b};
        case Op::NotEqual: return s64{a != b};
        case Op::Less: return s64{a < b};
        case Op::LessEqual: return s64{a <= b};
        case Op::Greater: return s64{a > b};
        case Op::GreaterEqual: return s64{a >= b};
        case Op::Min: return std::min(a, b);
        case Op::Max: return std::max(a, b);
        default: refuse("%, ceil_div, shifts and bit operations need integers", in_.text_);
        }
    }

    s64 fitted(__int128 wide) const {
        if (wide != static_cast<s64>(wide)) refuse("a value overflows 64 bits", in_.text_);
        return static_cast<s64>(wide);
    }

    Number on_integers(Op op, s64 a, s64 b) const {
        if ((op == Op::Divide || op == Op::Remainder || op == Op::CeilDiv) && b == 0)
            refuse("division by zero", in_.text_);
        if ((op == Op::ShiftLeft || op == Op::ShiftRight) && (b < 0 || b > 63))
            refuse(fmt::format("a shift by {} bits", b), in_.text_);
        const __int128 wide = a;
        switch (op) {
        case Op::BitOr: return a | b;
        case Op::BitXor: return a ^ b;
        case Op::BitAnd: return a & b;
        case Op::ShiftLeft: return fitted(wide << b);
        case Op::ShiftRight: return a >> b;
        case Op::Add: return fitted(wide + b);
        case Op::Subtract: return fitted(wide - b);
        case Op::Multiply: return fitted(wide * b);
        case Op::Divide: return fitted(wide / b);
        case Op::Remainder: return fitted(wide % b);
        case Op::CeilDiv: return fitted(wide / b + (wide % b != 0 && (a < 0) == (b < 0) ? 1 : 0));
        case Op::Abs: return fitted(a < 0 ? -wide : wide);
        default: return on_either(op, a, b);
        }
    }

    Number on_reals(Op op, double a, double b) const {
        switch (op) {
        case Op::Add: return a + b;
        case Op::Subtract: return a - b;
        case Op::Multiply: return a * b;
        case Op::Divide: return a / b;
        case Op::Abs: return std::abs(a);
        case Op::Pow: return std::pow(a, b);
        case Op::Sqrt: return std::sqrt(a);
        case Op::Exp: return std::exp(a);
        case Op::Log: return std::log(a);
        case Op::Sin: return std::sin(a);
        case Op::Cos: return std::cos(a);
        case Op::Floor: return std::floor(a);
        case Op::Ceil: return std::ceil(a);
        default: return on_either(op, a, b);
        }
    }

    const Expression& in_;
    std::span<const Number> values_;
};

Expression::Expression(std::string_view text) : text_(trim(text)) {
    if (text_.empty()) throw Refusal("an expression is empty");
    if (text_.size() > max_expression_length)
        throw Refusal(fmt::format("an expression is longer than the limit of {}", byte_size(max_expression_length)));
    Parser(*this).parse();
}

Number Expression::evaluate(std::span<const Number> values) const {
    return Evaluator(*this, values).value(static_cast<int>(nodes_.size()) - 1);
}

Number Expression::evaluate(const Lookup& lookup) const {
    std::vector<Number> values;
    for (const std::string& name : names_) {
        const std::optional<Number> value = lookup ? lookup(name) : std::nullopt;
        if (!value) refuse(fmt::format("unknown name '{}'", name), text_, fmt::format("Give --arg {}=VALUE.", name));
        values.push_back(*value);
    }
    return evaluate(values);
}

s64 Expression::integer(const Lookup& lookup) const {
    const Number number = evaluate(lookup);
    if (const s64* whole = std::get_if<s64>(&number)) return *whole;
    const double real = std::get<double>(number);
    if (std::trunc(real) != real || std::abs(real) >= static_cast<double>(std::numeric_limits<s64>::max()))
        refuse(fmt::format("{} is not a 64-bit integer", real), text_);
    return static_cast<s64>(real);
}

} // namespace threadmap
