#include "work/scene/embedded_code.hpp"

#include "base/diagnostic.hpp"
#include "base/files.hpp"
#include "code/source/fragment.hpp"
#include "code/source/outline.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace threadmap {
namespace {

/// Its outputs hold pictures.
constexpr u64 max_notebook_bytes = u64{256} << 20U;

std::string_view file_of(std::string_view input) {
    const std::size_t mark = input.rfind('#');
    return mark != std::string_view::npos && number_from<u32>(input.substr(mark + 1)) ? input.substr(0, mark) : input;
}

struct Literal {
    int line = 0;
    std::string text;
};

/// Python's strings, with those that stand side by side joined.
class StringReader {
public:
    explicit StringReader(std::string_view python) : rest_(python) {}

    std::vector<Literal> all() {
        for (bool follows_a_string = false; !rest_.empty();) {
            const char next = rest_.front();
            if (next == '"' || next == '\'') {
                if (!std::exchange(follows_a_string, true)) literals_.push_back({line_});
                read_string(literals_.back());
                continue;
            }
            const bool is_a_prefix = std::string_view("rRfFbBuU").contains(next);
            prefix_ = is_a_prefix ? prefix_ + next : "";
            depth_ += (next == '(' ? 1 : 0) - (next == ')' ? 1 : 0);
            follows_a_string &=
                is_a_prefix || next == ' ' || next == '\t' || next == '#' || (next == '\n' && depth_ > 0);
            take(next == '#' ? rest_.find('\n') : 1);
        }
        return std::move(literals_);
    }

private:
    std::string_view take(std::size_t count) {
        const std::string_view taken = rest_.substr(0, count);
        rest_.remove_prefix(taken.size());
        line_ += static_cast<int>(std::ranges::count(taken, '\n'));
        return taken;
    }

    static std::string unescaped(std::string_view escape, bool is_one_line) {
        switch (escape.back()) {
        case '\n': return "\n";
        case 'n': return is_one_line ? "\n" : std::string(escape); // within a C string, as its writer meant it
        case 't': return is_one_line ? "\t" : std::string(escape);
        case '\\':
        case '"':
        case '\'': return {escape.back()};
        default: return std::string(escape);
        }
    }

    void read_string(Literal& literal) {
        const std::string prefix = lower_case(std::exchange(prefix_, {}));
        const std::string quote(take(rest_.starts_with(std::string(3, rest_.front())) ? 3 : 1));
        std::string& text = literal.text;
        text.append(std::max<s64>(line_ - literal.line - std::ranges::count(text, '\n'), 0), '\n');
        while (!rest_.empty() && !rest_.starts_with(quote) && (quote.size() == 3 || rest_.front() != '\n')) {
            const bool is_a_brace = prefix.contains('f') && (rest_.front() == '{' || rest_.front() == '}');
            if (rest_.front() == '\\')
                text += prefix.contains('r') ? std::string(take(2)) : unescaped(take(2), quote.size() == 1);
            else if (is_a_brace && (rest_.starts_with("{{") || rest_.starts_with("}}")))
                text += take(2).front();
            else if (is_a_brace) // what Python would fill in stays as a name, for --arg or -D
                take(1);
            else
                text += take(1);
        }
        take(rest_.starts_with(quote) ? quote.size() : 0);
    }

    std::string_view rest_;
    int line_ = 1;
    int depth_ = 0;
    std::string prefix_;
    std::vector<Literal> literals_;
};

void add_piece(std::vector<EmbeddedCode>& pieces, const std::string& file, std::string place, const std::string& text) {
    if (!text.contains("__global__")) return;
    EmbeddedCode piece{fmt::format("{}#{}", file, pieces.size() + 1), std::move(place)};
    const std::string code = without_magic(text);
    const Outline outline(code);
    for (const Declaration& declaration : outline.declarations)
        if (declaration.body != 0 && !declaration.names.empty() && outline.is_marked(declaration, {"__global__"}))
            piece.kernels.push_back(*declaration.names.begin());
    piece.source = {has_ending(file, ".py") ? file : piece.input, text};
    if (!piece.kernels.empty()) pieces.push_back(std::move(piece));
}

void add_strings(std::vector<EmbeddedCode>& pieces, const std::string& file, std::string_view python,
                 const std::string& cell) {
    for (const Literal& literal : StringReader(python).all())
        if (literal.text.contains("__global__"))
            add_piece(pieces, file, fmt::format("{}line {}", cell, literal.line),
                      std::string(literal.line - 1, '\n') + literal.text + "\n");
}

void add_cells(std::vector<EmbeddedCode>& pieces, const std::string& file) {
    try {
        const nlohmann::json notebook = nlohmann::json::parse(read_file(file, max_notebook_bytes));
        for (int number = 1; const nlohmann::json& cell : notebook.at("cells")) {
            const std::string name = fmt::format("cell {}", number++);
            if (cell.at("cell_type") != "code") continue;
            const nlohmann::json& lines = cell.at("source");
            const std::string text = with_plain_line_endings(
                lines.is_array() ? join(lines.get<std::vector<std::string>>(), "") : lines.get<std::string>());
            const std::size_t known = pieces.size();
            add_strings(pieces, file, text, name + ", ");
            if (pieces.size() == known) add_piece(pieces, file, name, text);
        }
    } catch (const nlohmann::json::exception& error) {
        const std::string_view words = error.what();
        throw Refusal(Diagnostic{
            .message = "it is not a Jupyter notebook: " + printable(words.substr(words.find(' ') + 1)), .file = file});
    }
}

[[noreturn]] void refuse_with_a_list(const std::string& message, const std::string& file,
                                     const std::vector<EmbeddedCode>& pieces) {
    std::string list = "Name one of these as the input, or give --kernel:";
    for (const EmbeddedCode& piece : pieces) list += fmt::format("\n    {}  {}", piece.input, piece.summary());
    throw Refusal(Diagnostic{.message = message, .file = file, .hint = list});
}

} // namespace

bool holds_embedded_code(std::string_view input) {
    return has_ending(file_of(input), ".py") || has_ending(file_of(input), ".ipynb");
}

std::vector<EmbeddedCode> embedded_code_in(const std::string& input) {
    const std::string file(file_of(input));
    std::vector<EmbeddedCode> pieces;
    if (has_ending(file, ".py"))
        add_strings(pieces, file, read_text_file(file), "");
    else
        add_cells(pieces, file);
    if (pieces.empty())
        throw Refusal(Diagnostic{.message = "it has no CUDA kernel in a cell or in a string",
                                 .file = file,
                                 .hint = "A Numba or Triton kernel is checked from Python, with threadmap.check."});
    if (file == input) return pieces;
    const auto chosen = std::ranges::find(pieces, input, &EmbeddedCode::input);
    if (chosen == pieces.end()) refuse_with_a_list("it has no piece " + input.substr(file.size()), file, pieces);
    return {*chosen};
}

Source choose_embedded_code(const std::string& input, std::string_view kernel) {
    const std::vector<EmbeddedCode> pieces = embedded_code_in(input);
    kernel = kernel.substr(0, kernel.find('<'));
    std::vector<EmbeddedCode> fitting = pieces;
    std::erase_if(fitting, [&](const EmbeddedCode& piece) {
        return pieces.size() > 1 && !std::ranges::contains(piece.kernels, kernel.substr(kernel.rfind(':') + 1));
    });
    if (fitting.size() != 1) refuse_with_a_list(fmt::format("it has {} pieces of CUDA", pieces.size()), input, pieces);
    return fitting.front().source;
}

} // namespace threadmap
