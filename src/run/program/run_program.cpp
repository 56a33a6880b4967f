#include "run/program/run_program.hpp"

#include <fmt/format.h>

namespace threadmap {

Plan run_program(const ProgramCode& code, const ProgramStart& start, DeviceSetup setup, u32 devices,
                 Progress& progress) {
    setup.code = code.live;
    setup.facts = {std::max(devices, 1U), static_cast<u64>(std::max(code.recorded.code->module.target, 75)),
                   device_memory_bytes};
    while (true) {
        Device device(setup, progress);
        RunningProgram process(code.executable, start, progress);
        const Channel channel{
            [&](std::span<u8> bytes) { return process.receive(bytes); },
            [&](std::span<const u8> bytes, int descriptor) { return process.send(bytes, descriptor); }};
        const Served served = serve(channel, device, devices == 0, progress);
        if (served.end == Served::End::WantsDevices) {
            setup.facts.devices = served.devices;
            continue;
        }
        EndedProgram ended{code,          device,
                           served,        served.end == Served::End::Closed ? process.wait() : process.stop(),
                           start.seconds, !start.input.empty()};
        Plan plan = plan_of(ended, progress);
        if (devices == 0 && setup.facts.devices > 1)
            plan.notes.insert(
                plan.notes.begin(),
                fmt::format(
                    "The program takes {} GPUs for granted, so it was given them; --devices sets how many there are.",
                    setup.facts.devices));
        return plan;
    }
}

} // namespace threadmap
