#include "run/cpu/contents.hpp"

namespace threadmap::cpu {
namespace {

/// An array that is whole is quicker to use, and a small one costs little to copy.
constexpr u64 least_bytes_to_owe = u64{1} << 24U;

} // namespace

CpuContents::CpuContents(Array array, bool is_dense)
    : array_(std::move(array)), size_(array_.bytes()), bytes_(size_, is_dense), sources_(chunks() * sizeof(u8*)),
      chunks_owed_(array_.contents.kind == Contents::Kind::Zeros ? 0 : chunks()) {}

void CpuContents::put_in_place(u64 offset, u64 size) const {
    for (u64 chunk = offset / chunk_bytes; size > 0 && chunk * chunk_bytes < offset + size; ++chunk) {
        if (source_of(chunk).load(std::memory_order_acquire) == in_place()) continue;
        const std::scoped_lock lock(mutex_);
        const u8* const source = source_of(chunk);
        if (source == in_place()) continue;
        const u64 start = chunk * chunk_bytes;
        const std::span place(bytes_.data() + start, std::min(chunk_bytes, size_ - start));
        if (source == nullptr)
            array_.starting_bytes(start, place);
        else
            std::copy_n(source, place.size(), place.begin());
        source_of(chunk).store(in_place(), std::memory_order_release);
        chunks_owed_.fetch_sub(1, std::memory_order_release);
    }
}

void CpuContents::read(u64 byte_offset, std::span<u8> out) const {
    while (!out.empty()) {
        const u64 size = std::min<u64>(out.size(), chunk_bytes - byte_offset % chunk_bytes);
        const u8* const all = whole();
        std::copy_n(all != nullptr ? all + byte_offset : to_read(byte_offset), size, out.begin());
        byte_offset += size;
        out = out.subspan(size);
    }
}

void CpuContents::apply(const HostWrite& write) {
    const u8* from = write.bytes->data();
    const u64 end = write.byte_offset + write.bytes->size();
    if (size_ < least_bytes_to_owe || write.bytes->size() < 2 * chunk_bytes) {
        std::copy_n(from, write.bytes->size(), at(write.byte_offset, write.bytes->size()));
        return;
    }
    if (chunks_owed_ == 0) std::fill_n(sources_.data<const u8*>(), chunks(), in_place());
    writes_.push_back(write.bytes);
    for (u64 offset = write.byte_offset; offset < end;) {
        const u64 size = std::min(end - offset, chunk_bytes - offset % chunk_bytes);
        if (size < chunk_bytes)
            std::copy_n(from, size, at(offset, size));
        else if (source_of(offset / chunk_bytes).exchange(from) == in_place())
            ++chunks_owed_;
        from += size;
        offset += size;
    }
}

} // namespace threadmap::cpu
