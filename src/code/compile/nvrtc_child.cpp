#include "code/compile/nvrtc_child.hpp"

#include "code/compile/compiler.hpp"
#include "confine/keeper.hpp"

#include <nvrtc.h>

#include <stdexcept>

namespace threadmap::nvrtc_child {
namespace {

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
Strings compile(const std::vector<Strings>& request) {
    const Strings& source = request.at(0);
    const Strings& flags = request.at(1);
    const Strings& header_names = request.at(2);
    const Strings& header_texts = request.at(3);
    const Strings& instances = request.at(4);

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
    return reply;
}

} // namespace

std::vector<Strings> request_for(const NvrtcJob& job) {
    Strings names;
    Strings texts;
    for (const Setting& header : job.headers) {
        names.push_back(header.name);
        texts.push_back(header.value);
    }
    return {{job.source.path, job.source.text}, job.flags, names, texts, job.instances};
}

NvrtcResult result_in(Strings reply) {
    return {std::move(reply.at(0)), std::move(reply.at(1)), {reply.begin() + 2, reply.end()}};
}

} // namespace threadmap::nvrtc_child

void threadmap::serve_compiler_if_asked(int argc, char** argv) {
    confine::keep_if_asked(argc, argv);
    if (argc == 2 && std::string_view(argv[1]) == nvrtc_child::flag)
        serve_requests({cuda_include_folder(), nvrtc_library_folder()}, nvrtc_child::compile);
}
