// What a Recording reads back from the GPU.
#include "run/gpu/recording.hpp"
#include "run/record/cpu_plane.hpp"

#include <algorithm>

namespace threadmap::gpu {
namespace {

constexpr u64 sign_bit = u64{1} << 63U;

Totals totals_from(const recorder::Totals& t) {
    Totals totals{t.accesses, t.touched, t.several_threads, t.max_count};
    add_strays(totals, {.strays = t.strays,
                        .first_stray_thread = ~t.inverted_first_stray_thread,
                        .lowest_stray = static_cast<s64>(~t.inverted_lowest_stray ^ sign_bit),
                        .highest_stray = static_cast<s64>(t.highest_stray ^ sign_bit)});
    return totals;
}

std::optional<Clash> clash_from(const recorder::Clash& clash) {
    return clash.is_set == 0 ? std::nullopt
                             : std::optional(Clash{static_cast<s64>(clash.cell), clash.first, clash.second});
}

/// Reads the final contents, a page at a time, for the strings that printf and assert name.
class StringReader {
public:
    StringReader(const Plan& plan, const std::vector<std::shared_ptr<DeviceContents>>& contents)
        : plan_(plan), contents_(contents) {}

    std::optional<u8> operator()(u64 address) {
        constexpr u64 page = 4096;
        const u32 index = plan_.array_at(address);
        if (index == no_array || !contents_[index]) return std::nullopt;
        const u64 offset = address - plan_.arrays[index].base;
        if (offset >= plan_.arrays[index].bytes()) return std::nullopt;
        std::vector<u8>& bytes = pages_[{index, offset / page}];
        if (bytes.empty()) {
            bytes.resize(std::min(page, plan_.arrays[index].bytes() - offset / page * page));
            contents_[index]->read(offset / page * page, bytes);
        }
        return bytes[offset % page];
    }

private:
    const Plan& plan_;
    const std::vector<std::shared_ptr<DeviceContents>>& contents_;
    std::map<std::pair<u32, u64>, std::vector<u8>> pages_;
};

} // namespace

void Recording::read_results(Progress& progress) {
    wait(progress);
    array_results_.resize(plan_.arrays.size());
    device_->read(*device_results_, sizeof(recorder::Results), std::as_writable_bytes(std::span(array_results_)));
}

std::vector<Fault> Recording::faults() const {
    const ByteReader strings = StringReader(plan_, contents_);
    std::vector<Fault> found;
    for (const recorder::Fault& slot : results_->faults) {
        if (slot.key == 0) continue;
        Fault fault{static_cast<Fault::Kind>((slot.key >> 32U) - 1), static_cast<int>(slot.key & 0xFFFFFFFFU),
                    slot.count, ~slot.inverted_thread, slot.address};
        if (fault.kind == Fault::Kind::Assertion) fault.text = string_at(std::exchange(fault.address, 0), strings);
        add_fault(found, std::move(fault));
    }
    return found;
}

std::vector<PrintedText> Recording::prints() const {
    const ByteReader strings = StringReader(plan_, contents_);
    std::vector<recorder::Print> calls(std::min<u64>(results_->prints, recorder::most_prints));
    if (prints_) device_->read(*prints_, 0, std::as_writable_bytes(std::span(calls)));
    std::vector<PrintedText> printed;
    printed.reserve(calls.size());
    for (const recorder::Print& call : calls) {
        const auto byte_at = [&](u64 at) {
            return at - call.arguments < sizeof call.bytes ? call.bytes[at - call.arguments] : strings(at);
        };
        printed.push_back({call.thread, formatted(call.format, call.arguments, byte_at)});
    }
    return printed;
}

Record Recording::record() const {
    Record record{
        .backend = Backend::Cuda, .faults = faults(), .printed = prints(), .ended_early = results_->must_stop != 0};
    for (std::size_t i = 0; i < plan_.arrays.size(); ++i) {
        const recorder::ArrayResult& result = array_results_[i];
        const auto plane = [&](int reads) -> std::shared_ptr<const Plane> {
            if (plan_.arrays[i].is_internal) return std::make_shared<CpuPlane>(0);
            auto made = std::make_shared<DevicePlane>(
                device_, buffer_, PlaneInGl{buffer_->gl_name, tables_[i][reads], pool_offset_, slots_},
                plan_.arrays[i].cells(), result.totals[reads].digest);
            made->totals = totals_from(result.totals[reads]);
            return made;
        };
        record.arrays.push_back({plane(0), plane(1), contents_[i], result.has_writes[1] != 0, result.has_writes[0] != 0,
                                 clash_from(result.clashes[0]), clash_from(result.clashes[1])});
    }
    record.prints_left_out = results_->prints - record.printed.size();
    settle_prints(record, limits_);
    return record;
}

Effects Recording::effects() const {
    Effects effects{.faults = faults(), .ended_early = results_->must_stop != 0};
    for (const PrintedText& printed : prints()) effects.printed += printed.text;
    for (u32 i = 0; i < plan_.arrays.size(); ++i) {
        const recorder::ArrayResult& result = array_results_[i];
        const bool is_atomic = result.has_writes[0] != 0;
        Effects::Use use{i, result.has_reads != 0 || is_atomic, result.has_writes[1] != 0 || is_atomic};
        for (const recorder::Totals& totals : result.totals) add_strays(use.strays, totals_from(totals));
        if (use.reads || use.writes) effects.uses.push_back(use);
    }
    return effects;
}

} // namespace threadmap::gpu
