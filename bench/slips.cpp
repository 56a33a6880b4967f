#include "slips.hpp"

#include "code/source/outline.hpp"

#include <algorithm>
#include <span>

namespace threadmap::bench {
namespace {

using Swaps = std::map<std::string_view, std::string_view>;

class Planter {
public:
    explicit Planter(std::string_view program) : at_(program) {
        for (const Declaration& function : at_.declarations) {
            if (function.body == 0) continue;
            if (at_.is_marked(function, {"__global__", "__device__"}))
                plant_in_device_code(function);
            else
                plant_in_host_code(function);
        }
    }

    std::map<std::string, std::vector<TextEdit>> slips;

private:
    void add(const std::string& kind, std::size_t first, std::size_t end, std::string_view with) {
        slips[kind].push_back(
            {at_.tokens[first].offset, at_.tokens[end - 1].end() - at_.tokens[first].offset, std::string(with)});
    }

    void swap(const std::string& kind, std::size_t token, const Swaps& swaps) {
        if (const auto found = swaps.find(at_[token]); found != swaps.end()) add(kind, token, token + 1, found->second);
    }

    /// Whether the statement only sets integers from other integers, so that it computes an index and no value.
    bool computes_an_index(std::size_t token) const {
        std::size_t first = token;
        while (at_[first - 1] != ";" && at_[first - 1] != "{" && at_[first - 1] != "}") --first;
        const auto statement = std::span(at_.tokens).subspan(first, at_.end_of_statement(first) - first);
        return (at_[first] == "int" || at_[first] == "return") && !std::ranges::contains(statement, "[", &Token::text);
    }

    void plant_in_device_code(const Declaration& function) {
        Names sizes;
        for (std::size_t i = function.parameters; i < function.body; ++i)
            if (at_[i - 1] == "int" && at_.is_identifier(i) && at_.is_marked(function, {"__global__"}))
                sizes.emplace(at_[i]);
        const bool has_rows = std::ranges::contains(
            std::span(at_.tokens).subspan(function.body, function.end - function.body), "y", &Token::text);
        for (std::size_t i = function.body + 1, depth = 0; i + 1 < function.end; ++i) {
            depth += (at_[i] == "[" ? 1 : 0) - (at_[i] == "]" ? 1 : 0);
            if (depth > 0 || computes_an_index(i))
                swap("operator", i, {{"+", "-"}, {"-", "+"}, {"*", "+"}, {"/", "%"}, {"%", "/"}});
            if (at_[i - 1] == "." && has_rows) swap("axis", i, {{"x", "y"}, {"y", "x"}, {"z", "y"}});
            swap("axis", i, {{"blockDim", "gridDim"}, {"gridDim", "blockDim"}});
            for (const std::string& other : sizes.contains(at_[i]) ? sizes : Names())
                if (other != at_[i]) add("extent", i, i + 1, other);
            swap("guard", i, {{"<", "<="}, {"<=", "<"}, {">", ">="}, {">=", ">"}, {"&&", "||"}, {"||", "&&"}});
            if (const std::size_t body = at_[i] == "if" ? closing_bracket(at_.tokens, i + 1) + 1 : 0; body != 0)
                add("guard", i, at_[body] == "return" ? body + 2 : body, "");
            if (at_[i] == "__syncthreads") add("barrier", i, i + 4, "");
        }
    }

    void plant_in_host_code(const Declaration& function) {
        for (std::size_t i = function.body; i < function.end; ++i) {
            const std::size_t close = at_[i] == "(" ? closing_bracket(at_.tokens, i) : i;
            const auto inside = std::span(at_.tokens).subspan(i, close - i);
            if (const auto plus = std::ranges::find(inside, "+", &Token::text);
                plus != inside.end() && at_[close + 1] == "/")
                add("size", i, close + 1, at_.text_of(i + 1, i + (plus - inside.begin())));
            if (const auto axes = at_.split_at_commas(i + 1, close);
                at_[i - 1] == "grid" && close > i && axes.size() > 1)
                add("size", axes[0].first, axes[1].second,
                    at_.text_of(axes[1].first, axes[1].second) + ", " + at_.text_of(axes[0].first, axes[0].second));
            if (at_[i] == "*" && at_[i + 1] == "sizeof") add("size", i, i + 5, "");
        }
    }

    Outline at_;
};

} // namespace

std::map<std::string, std::vector<TextEdit>> slips_in(std::string_view program) {
    return Planter(program).slips;
}

} // namespace threadmap::bench
