// The user's file and its local headers, as NVRTC gets them. What the kernels do not need is blanked with
// spaces, so every line keeps its number. A unit learns from the compiler's errors: it drops host code that
// fails, supplies headers, and finds the parameters of a fragment.
#pragma once

#include "code/compile/compiler.hpp"
#include "code/compile/messages.hpp"
#include "code/compile/nvrtc.hpp"
#include "code/source/outline.hpp"

#include <deque>
#include <map>

namespace threadmap {

constexpr std::string_view main_file_name = "__main__.cu";
/// A local variable of this prefix and a shared array's name points to that array's type.
constexpr std::string_view shared_type_prefix = "threadmap_type_of_";

struct UnitFile {
    UnitFile(std::string include_name, Source user_source);
    UnitFile(const UnitFile&) = delete;
    UnitFile& operator=(const UnitFile&) = delete;

    std::string name; ///< as NVRTC knows it
    Source source;
    std::string code; ///< source.text without a notebook's magic lines
    Outline outline;
    std::set<const Declaration*> dropped;
};

class Unit {
public:
    explicit Unit(const CompileRequest& request);

    NvrtcJob job() const;
    /// Returns whether another try could go better.
    bool learn_from(const std::vector<CompilerMessage>& messages);
    /// At the user's lines, and with remedies.
    std::vector<Diagnostic> errors_in(const std::vector<CompilerMessage>& messages) const;
    std::vector<Diagnostic> warnings() const;
    /// Throws a Refusal if the source defines a -D macro anew, as the flag would then do nothing.
    void require_defines_to_hold(const std::vector<CompilerMessage>& messages) const;
    std::vector<std::string> unused_defines() const;

    const UnitFile& main_file() const { return files_.front(); }

    /// Whether this instance of a template was made up, for want of any in the source or the request.
    bool is_guess(const std::string& instance) const { return guesses_.contains(instance); }

private:
    void add_includes(const UnitFile& file);
    void find_marks();
    void find_needed();
    void find_instances();
    bool is_kernel(const UnitFile& file, const Declaration& declaration) const;
    bool is_device_code(const UnitFile& file, const Declaration& declaration) const;
    bool is_host_variable(const UnitFile& file, const Declaration& declaration) const;
    bool is_needed(const UnitFile& file, const Declaration& declaration) const;
    bool may_drop(const UnitFile& file, const Declaration& declaration, const CompilerMessage& error) const;
    bool drop_cause_of(const CompilerMessage& error);

    bool declare_in_fragment(const std::string& name);
    std::string text_of(const UnitFile& file) const;
    std::string fragment_as_kernel() const;
    Diagnostic diagnostic_of(const CompilerMessage& message) const;

    CompileRequest request_;
    std::deque<UnitFile> files_;
    Names missing_headers_;
    std::vector<std::string> extra_headers_;
    Names kernel_marks_{"__global__"};
    Names device_marks_{"__global__", "__device__", "__constant__", "__shared__", "__managed__"};
    Names needed_;
    std::vector<std::string> instances_;
    Names guesses_;
    std::map<std::string, std::string> fallbacks_; ///< a guess, for an instance that turns out to need host code
    bool is_fragment_ = false;
    std::vector<std::string> fragment_parameters_;
    Names fragment_locals_;

    std::vector<CompilerMessage> errors_in_dropped_code_;
};

} // namespace threadmap
