#include "code/compile/nvrtc_child.hpp"

#include "base/diagnostic.hpp"
#include "base/resources.hpp"
#include "code/compile/compiler.hpp"
#include "confine/keeper.hpp"
#include "confine/walls.hpp"

#include <nvrtc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace threadmap::nvrtc_child {
namespace {

using Strings = std::vector<std::string>;

std::string encode(const Strings& strings) {
    std::string bytes;
    const auto add_size = [&](u64 size) { bytes.append(reinterpret_cast<const char*>(&size), sizeof size); };
    add_size(strings.size());
    for (const std::string& text : strings) {
        add_size(text.size());
        bytes += text;
    }
    return bytes;
}

Strings read_strings(const Reader& read) {
    const auto read_size = [&] {
        u64 size = 0;
        read({reinterpret_cast<char*>(&size), sizeof size});
        return size;
    };
    Strings strings(read_size());
    for (std::string& text : strings) {
        text.resize(read_size());
        read(text);
    }
    return strings;
}

std::vector<const char*> c_strings(const Strings& strings) {
    std::vector<const char*> pointers;
    pointers.reserve(strings.size());
    for (const std::string& text : strings) pointers.push_back(text.c_str());
    return pointers;
}

void check(nvrtcResult result) {
    if (result != NVRTC_SUCCESS) throw std::runtime_error(nvrtcGetErrorString(result));
}

std::string text_of(nvrtcProgram program, decltype(nvrtcGetPTXSize) get_size, decltype(nvrtcGetPTX) get) {
    std::size_t size = 0;
    check(get_size(program, &size));
    std::string text(size, '\0');
    check(get(program, text.data()));
    if (text.ends_with('\0')) text.pop_back();
    return text;
}

/// Returns the PTX, the log and the symbols.
Strings compile_next_job(const Reader& read) {
    const Strings source = read_strings(read);
    const Strings flags = read_strings(read);
    const Strings header_names = read_strings(read);
    const Strings header_texts = read_strings(read);
    const Strings instances = read_strings(read);

    alarm(max_compile_seconds);
    nvrtcProgram program = nullptr;
    check(nvrtcCreateProgram(&program, source[1].c_str(), source[0].c_str(), static_cast<int>(header_names.size()),
                             c_strings(header_texts).data(), c_strings(header_names).data()));
    for (const std::string& instance : instances) check(nvrtcAddNameExpression(program, instance.c_str()));
    const nvrtcResult status = nvrtcCompileProgram(program, static_cast<int>(flags.size()), c_strings(flags).data());
    Strings reply{"", text_of(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog)};
    if (status == NVRTC_SUCCESS) {
        reply[0] = text_of(program, nvrtcGetPTXSize, nvrtcGetPTX);
        for (const std::string& instance : instances) {
            const char* symbol = nullptr;
            reply.emplace_back(nvrtcGetLoweredName(program, instance.c_str(), &symbol) == NVRTC_SUCCESS ? symbol : "");
        }
    } else if (reply[1].empty()) {
        reply[1] = nvrtcGetErrorString(status);
    }
    check(nvrtcDestroyProgram(&program));
    alarm(0);
    return reply;
}

void lower_limit(int resource, rlim_t most) {
    rlimit limit{};
    getrlimit(resource, &limit);
    limit.rlim_cur = std::min(limit.rlim_cur, most);
    limit.rlim_max = std::min(limit.rlim_max, most);
    setrlimit(resource, &limit);
}

/// The user's headers come with each job, so CUDA's own files are all that it reads.
void confine_if_possible() {
    confine::Grants grants{.readable = confine::system_libraries()};
    grants.readable.insert(grants.readable.end(),
                           {cuda_include_folder(), nvrtc_library_folder(), dependency_path("lib")});
    clearenv();
    try {
        confine::require_confinement();
    } catch (const Refusal&) {
        return; // it runs none of the user's code
    }
    confine::restrict_files(grants);
    confine::restrict_calls(confine::Kind::Program);
}

[[noreturn]] void serve() {
    static_cast<void>(std::signal(SIGINT, SIG_IGN)); // the parent decides what Ctrl-C ends
    lower_limit(RLIMIT_CORE, 0);
    lower_limit(RLIMIT_FSIZE, 0);
    lower_limit(RLIMIT_STACK, max_compile_stack_bytes); // NVRTC raises it as far as it may
#ifndef __SANITIZE_ADDRESS__                            // which reserves terabytes
    lower_limit(RLIMIT_DATA, max_compile_bytes);
#endif
    confine_if_possible();
    const Reader read = [](std::span<char> out) {
        if (std::fread(out.data(), 1, out.size(), stdin) != out.size()) std::_Exit(0);
    };
    while (true) {
        const std::string reply = encode(compile_next_job(read));
        if (std::fwrite(reply.data(), 1, reply.size(), stdout) != reply.size() || std::fflush(stdout) != 0)
            std::_Exit(0);
    }
}

} // namespace

std::string encode(const NvrtcJob& job) {
    Strings names;
    Strings texts;
    for (const Setting& header : job.headers) {
        names.push_back(header.name);
        texts.push_back(header.value);
    }
    return encode(Strings{job.source.path, job.source.text}) + encode(job.flags) + encode(names) + encode(texts) +
           encode(job.instances);
}

NvrtcResult read_result(const Reader& read) {
    Strings reply = read_strings(read);
    return {std::move(reply.at(0)), std::move(reply.at(1)), {reply.begin() + 2, reply.end()}};
}

} // namespace threadmap::nvrtc_child

void threadmap::serve_compiler_if_asked(int argc, char** argv) {
    confine::keep_if_asked(argc, argv);
    if (argc == 2 && std::string_view(argv[1]) == nvrtc_child::flag) nvrtc_child::serve();
}
