// C expressions over named values, for sizes and expected contents: parsed once, evaluated many times.
//
// Integers are signed and 64 bits wide, and overflow is refused. As in C, an operation is floating-point
// only if an operand is. There are all of C's operators but assignment and the comma; true, false and
// sizeof of a built-in type; and ceil_div, min, max, abs, pow, sqrt, exp, log, sin, cos, floor and ceil.
// A name may be a member or a position: "dims.x", "p.size[1]", "#2".
#pragma once

#include "base/numbers.hpp"

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace threadmap {

using Number = std::variant<s64, double>;
double to_double(Number number);

constexpr std::size_t max_expression_length = 4096;
constexpr int max_expression_nesting = 100;

/// Whatever goes wrong, in parsing or in evaluating, is a Refusal that quotes the text.
class Expression {
public:
    using Lookup = std::function<std::optional<Number>(const std::string& name)>;

    explicit Expression(std::string_view text);

    const std::string& text() const { return text_; }
    /// Each once, in order of first use.
    const std::vector<std::string>& names() const { return names_; }

    /// `values` has one for each of names(). Any thread may call it.
    Number evaluate(std::span<const Number> values) const;
    /// A name that `lookup` does not know is refused.
    Number evaluate(const Lookup& lookup = {}) const;
    /// Refuses a fraction, but takes 1e6.
    s64 integer(const Lookup& lookup = {}) const;

private:
    enum class Op : u8;
    struct Node {
        Op op;
        int first = 0; ///< operands, into nodes_; for a name, into names_
        int second = 0;
        int third = 0;
        Number value;
    };
    class Parser;
    class Evaluator;

    std::string text_;
    std::vector<std::string> names_;
    std::vector<Node> nodes_; ///< the root is last
};

} // namespace threadmap
