#include "run/gpu/device_record.hpp"

namespace threadmap::gpu {
namespace {

/// The widest access, which may start inside a segment and end outside.
constexpr u64 overhang = 32;
constexpr u64 upload_bytes = 1 << 24;

} // namespace

const std::vector<u32>& DevicePlane::page_table() const {
    std::call_once(has_table_, [&] {
        table_.resize(totals.touched + totals.strays == 0 ? 0 : 2 * pages_of(cells_));
        device_->read(*buffer_, place_.page_table, std::as_writable_bytes(std::span(table_)));
    });
    return table_;
}

void DevicePlane::read(s64 first, std::span<Cell> out) const {
    const std::vector<u32>& table = page_table();
    std::vector<u64> marks, repeats;
    for (u64 done = 0, count = 0; done < out.size(); done += count) {
        const u64 index = static_cast<u64>(first) + done + stray_margin(cells_);
        const u64 page = index / page_cells;
        const u64 within = index % page_cells;
        const bool is_touched = page < table.size() / 2 && table[2 * page] != 0;
        const bool has_repeats = is_touched && table[2 * page + 1] != 0;
        u64 pages = 1; // that lie together, and so take one copy
        while (is_touched && !has_repeats && pages * page_cells - within < out.size() - done &&
               page + pages < table.size() / 2 && table[2 * (page + pages)] == table[2 * page] + pages &&
               table[2 * (page + pages) + 1] == 0)
            ++pages;
        count = std::min(pages * page_cells - within, out.size() - done);
        marks.assign(count, 0);
        repeats.assign(2 * count, 0);
        if (is_touched)
            device_->read(*buffer_, place_.pool + ((table[2 * page] - 1) * page_cells + within) * sizeof(u64),
                          std::as_writable_bytes(std::span(marks)));
        if (has_repeats)
            device_->read(*buffer_, place_.pool + ((table[2 * page + 1] - 1) * page_cells + 2 * within) * sizeof(u64),
                          std::as_writable_bytes(std::span(repeats)));
        for (u64 i = 0; i < count; ++i) out[done + i] = cell_from(marks[i], repeats[2 * i], repeats[2 * i + 1]);
    }
}

std::vector<CellRange> DevicePlane::touched_ranges() const {
    const std::vector<u32>& table = page_table();
    std::vector<CellRange> ranges;
    for (u64 page = 0; page < table.size() / 2; ++page)
        if (table[2 * page] != 0) add_page(ranges, page, cells_);
    return ranges;
}

DeviceContents::DeviceContents(std::shared_ptr<Device> device, const Array& array)
    : device_(std::move(device)), segment_bytes_(std::max<u64>(array.bytes() / array.segments, 1)),
      stride_(round_up(segment_bytes_, overhang)), buffer_(device_->take(stride_ * array.segments)) {
    CUDA_CALL(cuMemsetD32Async, address(), 0, stride_ * array.segments / 4, device_->stream);
    if (array.contents.kind == Contents::Kind::Bytes)
        write(0, std::span(*array.contents.bytes).first(std::min(array.contents.bytes->size(), array.bytes())));
    if (array.contents.kind == Contents::Kind::Zeros || array.contents.kind == Contents::Kind::Bytes) return;
    std::vector<u8> bytes;
    for (u64 offset = 0; offset < array.bytes(); offset += upload_bytes) {
        bytes.resize(std::min(upload_bytes, array.bytes() - offset));
        array.starting_bytes(offset, bytes);
        write(offset, bytes);
    }
}

template <typename Visit> void DeviceContents::each_part(u64 byte_offset, u64 size, const Visit& visit) const {
    for (u64 done = 0, part = 0; done < size; done += part) {
        const u64 at = byte_offset + done;
        part = stride_ == segment_bytes_ ? size : std::min(size - done, segment_bytes_ - at % segment_bytes_);
        visit(at / segment_bytes_ * stride_ + at % segment_bytes_, done, part);
    }
}

void DeviceContents::read(u64 byte_offset, std::span<u8> out) const {
    each_part(byte_offset, out.size(), [&](u64 real, u64 first, u64 size) {
        device_->read(*buffer_, real, std::as_writable_bytes(out.subspan(first, size)));
    });
}

void DeviceContents::write(u64 byte_offset, std::span<const u8> bytes) const {
    // From pageable memory, the call returns once it has taken the bytes.
    each_part(byte_offset, bytes.size(), [&](u64 real, u64 first, u64 size) {
        CUDA_CALL(cuMemcpyHtoDAsync, address() + real, &bytes[first], size, device_->stream);
    });
}

} // namespace threadmap::gpu
