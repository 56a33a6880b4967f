#include "code/source/outline.hpp"

#include <algorithm>
#include <utility>

namespace threadmap {
namespace {

using Kind = Declaration::Kind;

constexpr int deepest_scope = 200;

const Names attributes{"__launch_bounds__", "__align__", "__attribute__", "alignas",           "decltype",
                       "__declspec",        "noexcept",  "throw",         "__builtin_align__", "__cluster_dims__"};
const Names type_keywords{"struct", "class", "union", "enum"};
const Names with_condition{"if", "for", "while", "switch"};

void read_directive(const Token& directive, Outline& outline) {
    std::vector<Token> words = code_tokens(directive.text.substr(1));
    if (words.size() < 2) return;
    for (Token& word : words) {
        word.offset += directive.offset + 1;
        word.line += directive.line - 1;
    }
    if (words[0].text == "define")
        outline.macros.push_back({std::string(words[1].text), {words.begin() + 2, words.end()}});
    if (words[0].text != "include") return;
    const std::size_t open = directive.text.find_first_of("\"<");
    const std::size_t close = directive.text.find_first_of("\">", open + 1);
    if (open != std::string_view::npos && close != std::string_view::npos)
        outline.includes.push_back(
            {std::string(directive.text.substr(open + 1, close - open - 1)), directive.text[open] == '"'});
}

class Splitter {
public:
    explicit Splitter(Outline& outline) : at_(outline) {}

    void split(std::size_t first, std::size_t end, const std::string& scope, bool in_class, int depth) {
        if (depth > deepest_scope) return;
        for (std::size_t i = first; i < end;) {
            if (at_[i] == ";" || at_[i] == "}") {
                ++i;
            } else if (in_class && at_[i + 1] == ":") {
                i += 2;
            } else if (const std::size_t open = scope_opening(i); open != 0) {
                std::string inner = scope;
                for (std::size_t k = i + 1; k < open; ++k)
                    if (at_.is_identifier(k) && at_[k] != "namespace") inner += std::string(at_[k]) + "::";
                const std::size_t close = closing_bracket(at_.tokens, open);
                split(open + 1, close, inner, false, depth + 1);
                i = close + 1;
            } else {
                std::size_t class_body = 0;
                Declaration declaration = take(i, end, class_body);
                declaration.scope = scope;
                declaration.is_member = in_class;
                i = declaration.end;
                at_.declarations.push_back(std::move(declaration));
                if (class_body != 0)
                    split(class_body + 1, closing_bracket(at_.tokens, class_body), scope, true, depth + 1);
            }
        }
    }

private:
    std::size_t scope_opening(std::size_t i) const {
        if (at_[i] == "extern" && at_[i + 1].starts_with('"') && at_[i + 2] == "{") return i + 2;
        if (at_[i] == "inline") ++i;
        if (at_[i] != "namespace") return 0;
        while (at_.is_identifier(i) || at_[i] == "::") ++i;
        return at_[i] == "{" ? i : 0;
    }

    /// `int n(5);` is a variable, and `int f(int);` a function.
    bool holds_values(std::size_t open) const {
        return open + 1 < at_.tokens.size() &&
               (at_.tokens[open + 1].kind == Token::Kind::Numeral || at_.tokens[open + 1].kind == Token::Kind::String);
    }

    Declaration take(std::size_t first, std::size_t end, std::size_t& class_body) const {
        Declaration found{.kind = Kind::Variable, .begin = first};
        std::size_t i = first;
        for (; at_[i] == "template" && at_[i + 1] == "<"; i = at_.after_angles(i + 1)) found.is_template = true;
        bool in_initialiser = false;
        bool after_colon = false;
        bool names_a_class = false;
        for (; i < end && at_[i] != ";"; ++i) {
            const std::string_view word = at_[i];
            const std::string_view next = at_[i + 1];
            if (word == "typedef" || word == "using" || word == "namespace") found.kind = Kind::Type;
            if (word == "const" || word == "constexpr") found.is_constant = true;
            if (type_keywords.contains(word)) names_a_class = true;
            if (word == "=" || word == ",") in_initialiser = word == "=" && at_[i - 1] != "operator";
            if (word == ":") after_colon = true;
            if (word == "(" && !in_initialiser && !after_colon && found.kind != Kind::Type &&
                !attributes.contains(at_[i - 1]) && !holds_values(i)) {
                found.kind = Kind::Function;
                found.parameters = i;
            }
            if (word == "{" && found.kind == Kind::Function && !in_initialiser &&
                !(after_colon && at_.is_identifier(i - 1))) {
                found.body = i;
                i = closing_bracket(at_.tokens, i);
                break;
            }
            if (word == "{" && names_a_class && !in_initialiser) {
                found.kind = Kind::Type;
                class_body = i;
            }
            if (at_.is_identifier(i) && !in_initialiser && next.size() == 1 &&
                std::string_view("=,;[({:").contains(next))
                found.names.emplace(word);
            if (word != "(" && word != "[" && word != "{") continue;
            i = closing_bracket(at_.tokens, i);
            // typedef void (*name)(int);
            if (word == "(" && found.kind == Kind::Type && !in_initialiser && at_[i + 1] == "(")
                found.names = {std::string(at_[i - 1])};
        }
        found.end = std::min(i + 1, std::max(end, first + 1));
        if (found.kind == Kind::Function) name_function(found);
        if (found.kind == Kind::Variable && names_a_class && found.end - first <= 3) found.kind = Kind::Type;
        return found;
    }

    void name_function(Declaration& function) const {
        std::size_t name = function.parameters - 1;
        if (at_[name] == ">")
            while (name > function.begin && at_[name + 1] != "<") --name;
        function.names.clear();
        if (at_[function.parameters + 1] == "*") function.names.emplace(at_[function.parameters + 2]);
        if (at_.is_identifier(name) && at_[name - 1] != "operator") function.names.emplace(at_[name]);
        if (function.parameters == function.begin + 1 && function.body == 0) function.kind = Kind::Other; // a macro
    }

    Outline& at_;
};

} // namespace

Outline::Outline(std::string_view text) {
    for (const Token& token : code_tokens(text)) {
        if (token.kind == Token::Kind::Directive)
            read_directive(token, *this);
        else
            tokens.push_back(token);
    }
    Splitter(*this).split(0, tokens.size(), "", false, 0);
}

void Outline::wrap_in_a_function() {
    const Token last = tokens.empty() ? Token{} : tokens.back();
    tokens.insert(tokens.begin(), 2, {Token::Kind::Punctuation, "{", 0, 0});
    tokens.push_back({Token::Kind::Punctuation, "}", last.end(), last.line});
    declarations = {{.kind = Kind::Function, .names = {"fragment"}, .end = tokens.size(), .body = 1}};
}

std::string Outline::text_of(std::size_t first, std::size_t end) const {
    std::string text;
    for (std::size_t i = first; i < std::min(end, tokens.size()); ++i) {
        if (i > first && tokens[i].offset != tokens[i - 1].end()) text += ' ';
        text += tokens[i].text;
    }
    return text;
}

std::vector<std::pair<std::size_t, std::size_t>> Outline::split_at_commas(std::size_t first, std::size_t end) const {
    const Outline& at = *this;
    std::vector<std::pair<std::size_t, std::size_t>> pieces;
    for (std::size_t i = first; i < end; ++i) {
        if (at[i] == "(" || at[i] == "[" || at[i] == "{") i = closing_bracket(tokens, i);
        if (i < end && at[i] == ",") pieces.emplace_back(std::exchange(first, i + 1), i);
    }
    if (first < end) pieces.emplace_back(first, end);
    return pieces;
}

const Declaration* Outline::function_named(std::string_view name) const {
    const auto found = std::ranges::find_if(declarations, [&](const Declaration& each) {
        return each.body != 0 && !each.is_member && each.names.contains(name);
    });
    return found == declarations.end() ? nullptr : &*found;
}

const Declaration* Outline::declaration_at(std::size_t offset) const {
    const Declaration* innermost = nullptr;
    for (const Declaration& declaration : declarations)
        if (tokens[declaration.begin].offset <= offset && offset < tokens[declaration.end - 1].end())
            innermost = &declaration;
    return innermost;
}

bool Outline::launches_from_the_device() const {
    for (const Declaration& function : declarations)
        if (function.body != 0 && is_marked(function, {"__global__", "__device__"}))
            for (std::size_t i = function.body; i < function.end; ++i)
                if ((*this)[i] == "<<<" || ((*this)[i] == "<<" && (*this)[i + 1] == "<")) return true;
    return false;
}

bool Outline::is_marked(const Declaration& declaration, const Names& words) const {
    for (std::size_t i = declaration.begin; i < declaration.end && tokens[i].text != "{"; ++i)
        if (words.contains(tokens[i].text)) return true;
    return false;
}

std::size_t Outline::after_angles(std::size_t open) const {
    std::ptrdiff_t depth = 0;
    for (std::size_t i = open; i < tokens.size() && tokens[i].text != ";" && tokens[i].text != "{"; ++i) {
        const std::string_view word = tokens[i].text;
        if (word == "(") i = closing_bracket(tokens, i);
        if (word == "<") ++depth;
        if (word == ">" || word == ">>" || word == ">>>") depth -= std::ssize(word);
        if (depth <= 0) return i + 1;
    }
    return tokens.size();
}

std::size_t Outline::end_of_statement(std::size_t first) const {
    const Outline& at = *this;
    std::size_t i = first;
    for (int open_ifs = 0; i < tokens.size();) {
        if (with_condition.contains(at[i])) {
            open_ifs += at[i] == "if" ? 1 : 0;
            i = closing_bracket(tokens, i + (at[i + 1] == "constexpr" ? 2 : 1)) + 1;
            continue;
        }
        if (at[i] == "{")
            i = closing_bracket(tokens, i);
        else
            for (; i < tokens.size() && at[i] != ";" && at[i] != "}"; ++i)
                if (at[i] == "(" || at[i] == "[" || at[i] == "{") i = closing_bracket(tokens, i);
        ++i;
        if (open_ifs == 0 || at[i] != "else") break;
        --open_ifs;
        ++i;
    }
    return std::min(i, tokens.size());
}

std::vector<std::size_t> Outline::statements(const Declaration& function) const {
    const Outline& at = *this;
    std::vector<std::size_t> starts;
    for (std::size_t i = function.body + 1; function.body != 0 && i + 1 < function.end;) {
        if (at[i] == "{" || at[i] == "}" || at[i] == "else" || at[i] == ";") {
            ++i;
        } else if (at[i] == "case" || at[i + 1] == ":") {
            while (i < function.end && at[i++] != ":") {
            }
        } else {
            starts.push_back(i);
            if (with_condition.contains(at[i]))
                i = closing_bracket(tokens, i + (at[i + 1] == "constexpr" ? 2 : 1)) + 1;
            else
                i = at[i] == "do" ? i + 1 : end_of_statement(i);
        }
    }
    return starts;
}

bool Outline::is_lone_body(std::size_t first) const {
    const std::string_view before = (*this)[first - 1];
    return before == ")" || before == "else" || before == "do";
}

} // namespace threadmap
