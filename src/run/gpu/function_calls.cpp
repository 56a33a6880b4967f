// How a FunctionWriter writes calls: direct, through a pointer, and to printf and assert.
#include "run/gpu/function_writer.hpp"

#include "recorder/layout.h"
#include "run/launch/address.hpp"

#include <algorithm>

namespace threadmap::gpu {

void FunctionWriter::write_call() {
    const Call call = call_of(*instruction_);
    const std::vector<int> targets = graph_.targets(function_, call);
    if (call.target->kind == Kind::Function) return write_call_to(targets.front(), call);
    if (is(recorder::Count)) throw graph_.refusal(index_, *instruction_, "a call through a pointer cannot be counted");
    const std::string done = new_label();
    for (const int target : targets) {
        const std::string next = new_label();
        line("setp.ne.u64 %tp, %v{}, {}; @%tp bra {};", call.target->index, address_of_function(target), next);
        write_call_to(target, call);
        line("bra {}; {}:", done, next);
    }
    call_recorder("fail",
                  {fmt::format("32 {}", +recorder::WildRead), source_line(), "64 " + operand_text(*call.target)});
    line("{}:", done);
}

void FunctionWriter::write_call_to(int index, const Call& call) {
    const ptx::Function& callee = plan_.code->module.functions[index];
    Words arguments;
    for (const Operand& argument : call.arguments)
        std::ranges::move(words_of(argument.index), std::back_inserter(arguments));
    const Words results = call.results.empty() ? Words{} : words_of(call.results[0].index);
    if (!callee.is_defined) {
        if (arguments.size() < 4)
            throw graph_.refusal(index_, *instruction_, "the function " + callee.name + " is not defined here");
        line("mov.b64 %t64, {{{}, {}}}; mov.b64 %u64, {{{}, {}}};", arguments[0], arguments[1], arguments[2],
             arguments[3]);
        if (callee.name == "vprintf")
            call_recorder("print", {"64 %state", "64 %t64", "64 %u64", "32 %frame_end"});
        else
            call_recorder("fail", {fmt::format("32 {}", +recorder::Assertion), source_line(), "64 %t64"});
        for (const std::string& word : results) line("mov.b32 {}, 0;", word);
        return;
    }
    if (graph_.reaches(index, index_)) call_recorder("tick", {"64 %state", "32 16", source_line()});
    const std::string fits = new_label();
    line("setp.lt.u32 %tp, %depth, {}; setp.le.and.s32 %tp, %frame_end, {}, %tp; @%tp bra {};",
         setting_.limits.call_depth, static_cast<s64>(setting_.stack_bytes - frame_layout(callee).bytes), fits);
    call_recorder("fail", {fmt::format("32 {}", +recorder::CallDepth), source_line(), "64 0"});
    line("{}: add.u32 %t32, %depth, 1;", fits);
    find_site();
    line("{{ .param .align 8 .b8 passed[{}]; .param .align 4 .b8 returned[{}];", hidden_bytes + 4 * arguments.size(),
         callee.results.empty() ? 4 : round_up<u64>(callee.variables[callee.results[0]].size, 4));
    line("st.param.b64 [passed], %state; st.param.b32 [passed+8], %frame_end; st.param.b32 [passed+12], %t32; "
         "st.param.b32 [passed+16], {}; st.param.b32 [passed+20], %site; st.param.b32 [passed+24], %running; "
         "st.param.b32 [passed+28], %parked;",
         source_line().substr(3));
    for (u64 offset = hidden_bytes; const std::string& word : arguments)
        line("st.param.b32 [passed+{}], {};", std::exchange(offset, offset + 4), word);
    line("call (returned), function{}, (passed);", index);
    for (u64 offset = 0; const std::string& word : results)
        line("ld.param.b32 {}, [returned+{}];", word, std::exchange(offset, offset + 4));
    line("}}");
}

} // namespace threadmap::gpu
