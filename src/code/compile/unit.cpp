#include "code/compile/unit.hpp"

#include "base/files.hpp"
#include "base/resources.hpp"
#include "code/compile/instances.hpp"
#include "code/source/headers.hpp"
#include "code/source/probe.hpp"

#include <fmt/format.h>

#include "code/source/fragment.hpp"
#include <algorithm>

namespace threadmap {
namespace {

using Kind = Declaration::Kind;

constexpr std::size_t most_files = 500;
constexpr std::string_view stand_in_folder = "kernels/include/";

/// CUDA's other headers are for the host, or are built into NVRTC.
bool is_device_header(std::string_view name) {
    static const Names whole{"cuda_fp16.h",      "cuda_bf16.h",
                             "cuda_fp8.h",       "mma.h",
                             "curand_kernel.h",  "curand.h",
                             "cuComplex.h",      "math_constants.h",
                             "cuda_pipeline.h",  "cuda_pipeline_primitives.h",
                             "cuda_awbarrier.h", "cuda_awbarrier_primitives.h"};
    return whole.contains(name) || name.starts_with("cooperative_groups") || name.starts_with("cuda/") ||
           name.starts_with("cub/block/") || name.starts_with("cub/warp/") || name == "cub/cub.cuh";
}

bool has_stand_in(const std::string& name) {
    return std::ranges::contains(resources_under(stand_in_folder), std::string(stand_in_folder) + name,
                                 &Resource::path);
}

/// NVRTC leaves a function's shared arrays out of the debug information, but describes a pointer to one.
void expose_shared_types(const Outline& at, const Declaration& function, std::vector<TextEdit>& edits) {
    for (const std::size_t first : at.statements(function)) {
        if (at[first] != "__shared__" && (at[first + 1] != "__shared__" || at[first] == "extern") &&
            at[first + 2] != "__shared__")
            continue;
        const std::size_t end = at.end_of_statement(first);
        std::string pointers;
        for (std::size_t i = first; i < end; ++i) {
            if (at[i] == "<") i = at.after_angles(i);
            if (at[i] == "(" || at[i] == "[" || at[i] == "{")
                i = closing_bracket(at.tokens, i);
            else if (at.is_identifier(i) && (at[i + 1] == "[" || at[i + 1] == "," || at[i + 1] == ";"))
                pointers += fmt::format(" decltype({1})* {0}{1}; {0}{1} = 0;", shared_type_prefix, at[i]);
        }
        if (!at.is_lone_body(first)) edits.push_back({at.tokens[end - 1].end(), 0, pointers});
    }
}

} // namespace

UnitFile::UnitFile(std::string include_name, Source user_source)
    : name(std::move(include_name)), source(std::move(user_source)), code(without_magic(source.text)), outline(code) {}

Unit::Unit(const CompileRequest& request) : request_(request) {
    files_.emplace_back(std::string(main_file_name), request.source);
    for (std::size_t i = 0; i < files_.size(); ++i) add_includes(files_[i]);
    find_marks();
    is_fragment_ = is_fragment(main_file().outline, kernel_marks_);
    find_needed();
    find_instances();
}

void Unit::add_includes(const UnitFile& file) {
    for (const Include& include : file.outline.includes) {
        if (std::ranges::contains(files_, include.name, &UnitFile::name) || is_device_header(include.name) ||
            has_stand_in(include.name))
            continue;
        const auto found = find_header(include, file.source.path, request_.source, request_.options);
        if (files_.size() == most_files)
            throw Refusal(fmt::format("the source includes more than the limit of {} files", most_files));
        if (!found)
            missing_headers_.insert(include.name);
        else
            files_.emplace_back(include.name, Source{*found, read_text_file(*found)});
    }
}

void Unit::find_marks() {
    for (const UnitFile& file : files_)
        for (const Macro& macro : file.outline.macros)
            for (const Token& token : macro.body) {
                if (kernel_marks_.contains(token.text)) kernel_marks_.insert(macro.name);
                if (device_marks_.contains(token.text)) device_marks_.insert(macro.name);
            }
}

bool Unit::is_kernel(const UnitFile& file, const Declaration& declaration) const {
    return file.outline.is_marked(declaration, kernel_marks_);
}

bool Unit::is_device_code(const UnitFile& file, const Declaration& declaration) const {
    return file.outline.is_marked(declaration, device_marks_);
}

bool Unit::is_host_variable(const UnitFile& file, const Declaration& declaration) const {
    return declaration.kind == Kind::Variable && !declaration.is_member && !declaration.is_constant &&
           !is_device_code(file, declaration);
}

bool Unit::is_needed(const UnitFile& file, const Declaration& declaration) const {
    if (is_kernel(file, declaration)) return true;
    if (is_host_variable(file, declaration)) return false;
    return std::ranges::any_of(declaration.names, [&](const std::string& name) { return needed_.contains(name); });
}

void Unit::find_needed() {
    std::multimap<std::string_view, std::span<const Token>> definitions;
    std::vector<std::span<const Token>> unread;
    for (const UnitFile& file : files_) {
        for (const Macro& macro : file.outline.macros) definitions.emplace(macro.name, macro.body);
        for (const Declaration& declaration : file.outline.declarations) {
            const auto tokens =
                std::span(file.outline.tokens).subspan(declaration.begin, declaration.end - declaration.begin);
            if (is_kernel(file, declaration) || is_fragment_ ||
                (declaration.names.empty() && is_device_code(file, declaration)))
                unread.push_back(tokens);
            for (const std::string& name : declaration.names) definitions.emplace(name, tokens);
        }
    }
    std::vector<Token> asked;
    for (const std::string* text : {&request_.kernel, &request_.probe})
        std::ranges::copy(code_tokens(*text), std::back_inserter(asked));
    for (const Setting& define : request_.options.defines)
        std::ranges::copy(code_tokens(define.value), std::back_inserter(asked));
    for (unread.emplace_back(asked); !unread.empty();) {
        const std::span<const Token> tokens = unread.back();
        unread.pop_back();
        for (const Token& token : tokens)
            if (token.kind == Token::Kind::Identifier && needed_.emplace(token.text).second)
                for (auto [at, end] = definitions.equal_range(token.text); at != end; ++at)
                    unread.push_back(at->second);
    }
    for (UnitFile& file : files_)
        for (const Declaration& declaration : file.outline.declarations) {
            const bool is_code_or_data =
                declaration.kind == Kind::Function || (declaration.kind == Kind::Variable && !declaration.is_constant);
            const bool is_nameless_host_code =
                declaration.names.empty() && !file.outline.is_marked(declaration, {"operator"});
            if (is_code_or_data && !declaration.is_member && !is_device_code(file, declaration) &&
                (declaration.names.empty() ? is_nameless_host_code : !is_needed(file, declaration)) &&
                !(is_fragment_ && &file == &files_.front()))
                file.dropped.insert(&declaration);
            const auto is_a_size = [&](const std::string& name) {
                return find_setting(request_.sizes, name) != nullptr;
            };
            if (is_host_variable(file, declaration) && std::ranges::any_of(declaration.names, is_a_size))
                file.dropped.insert(&declaration);
        }
}

void Unit::find_instances() {

    for (const std::string_view name : split(request_.kernel, ';'))
        if (name.contains('<')) instances_.emplace_back(name);
    if (!instances_.empty()) return;
    for (const UnitFile& file : files_)
        for (const Declaration& kernel : file.outline.declarations) {
            if (!kernel.is_template || kernel.body == 0 || kernel.names.empty() || !is_kernel(file, kernel)) continue;
            if (!request_.kernel.empty() && !request_.kernel.contains(*kernel.names.begin())) continue;
            std::vector<std::string> found = launched_instances(main_file().outline, kernel);
            const std::string guess = guessed_instance(file.outline, kernel);
            if (found.empty())
                guesses_.insert(found.emplace_back(guess));
            else
                fallbacks_[found.back()] = guess;
            instances_.insert(instances_.end(), found.begin(), found.end());
        }
}

std::string Unit::fragment_as_kernel() const {
    const std::string body = as_kernel_body(request_.source.text);
    Outline outline(body);
    outline.wrap_in_a_function();
    std::vector<TextEdit> edits;
    if (!request_.probe.empty()) edits = probe_edits(request_.source, outline, request_.probe);
    std::string locals;
    for (const std::string& name : fragment_locals_) locals += " int " + name + ";";
    return fmt::format("__global__ void fragment({}) {{{}\n#line 1\n{}\n}}", join(fragment_parameters_, ", "), locals,
                       apply_edits(body, edits));
}

std::string Unit::text_of(const UnitFile& file) const {
    if (is_fragment_ && &file == &main_file()) return fragment_as_kernel();
    const Outline& outline = file.outline;
    std::string text = file.code;
    std::vector<TextEdit> edits;
    for (const Declaration& declaration : outline.declarations) {
        const bool is_dropped = file.dropped.contains(&declaration);
        const bool is_host_code = !is_device_code(file, declaration);
        for (std::size_t i = declaration.begin; i < declaration.end; ++i)
            if (is_dropped || (is_host_code && declaration.kind == Kind::Function && outline[i] == "__host__"))
                blank(text, outline.tokens[i].offset, outline[i].size());
        if (!is_dropped && !is_host_code) expose_shared_types(outline, declaration, edits);
    }

    if (&file == &main_file() && !request_.probe.empty())
        std::ranges::copy(probe_edits(file.source, outline, request_.probe), std::back_inserter(edits));
    return apply_edits(text, edits);
}

NvrtcJob Unit::job() const {
    const CompileOptions& options = request_.options;
    NvrtcJob job{.source = {std::string(main_file_name), text_of(main_file())}, .instances = instances_};
    job.flags = {"-default-device",
                 "-std=c++17",
                 "-frandom-seed=1",
                 "--device-int128",
                 "-D__linux__",
                 "-D__unix__",
                 "--diag-suppress=177,550,20199,20044",
                 "--pre-include=threadmap/prelude.h",
                 "-arch=" + replace_all(options.arch.empty() ? "sm_75" : options.arch, "sm_", "compute_")};
    if (options.optimized)
        job.flags.emplace_back("-lineinfo");
    else
        job.flags.insert(job.flags.end(), {"-G", "--fmad=false"});
    for (const std::string& header : extra_headers_) job.flags.push_back("--pre-include=" + header);
    if (std::ranges::any_of(files_, [](const UnitFile& file) { return file.outline.launches_from_the_device(); }))
        job.flags.insert(job.flags.end(), {"-rdc=true", "--pre-include=cuda_device_runtime_api.h"});
    if (!request_.sizes.empty()) {
        std::string declarations;
        for (const auto& [name, value] : request_.sizes)
            declarations += fmt::format("constexpr auto {} = {};\n", name, value);
        job.headers.push_back({"threadmap/sizes.h", declarations});
        job.flags.emplace_back("--pre-include=threadmap/sizes.h");
    }
    if (!request_.probe.empty()) job.flags.emplace_back("-DTHREADMAP_PROBE");
    for (const Setting& define : options.defines) job.flags.push_back("-D" + define.name + "=" + define.value);

    for (const Resource& header : resources_under(stand_in_folder))
        job.headers.push_back({std::string(header.path.substr(stand_in_folder.size())), std::string(header.bytes)});
    for (const UnitFile& file : files_)
        if (&file != &main_file()) job.headers.push_back({file.name, text_of(file)});
    for (const std::string& name : missing_headers_)
        if (find_setting(job.headers, name) == nullptr) job.headers.push_back({name, "\n"});
    return job;
}

} // namespace threadmap
