#include "judge/diagnose/cause.hpp"

#include <algorithm>
#include <utility>

namespace threadmap {
namespace {

std::pair<const char*, Effect> facts_of(Cause cause) {
    using enum Cause;
    using enum Effect;
    switch (cause) {
    case AllocationTooSmall: return {"allocation_too_small", Mapping};
    case BarrierAcrossBlocks: return {"barrier_across_blocks", Order};
    case BarrierInBranch: return {"barrier_in_branch", Order};
    case BlockTooLarge: return {"block_too_large", Mapping};
    case BlockTooSmall: return {"block_too_small", Mapping};
    case BlockDimForGridDim: return {"blockdim_for_griddim", Mapping};
    case CommaForDim3: return {"comma_for_dim3", Mapping};
    case CountForBytes: return {"count_for_bytes", Values};
    case DivModMismatch: return {"divmod_mismatch", Mapping};
    case EarlyExit: return {"early_exit", Values};
    case EarlyFree: return {"early_free", Values};
    case EmptyLaunch: return {"empty_launch", Values};
    case GridAxesSwapped: return {"grid_axes_swapped", Mapping};
    case GridBlockSwapped: return {"grid_block_swapped", Mapping};
    case GridTooLarge: return {"grid_too_large", Mapping};
    case GridTooSmall: return {"grid_too_small", Mapping};
    case GridDimForBlockDim: return {"griddim_for_blockdim", Mapping};
    case GuardOffByOne: return {"guard_off_by_one", Mapping};
    case IndexOverflow: return {"index_overflow", Mapping};
    case IntegerDivision: return {"integer_division", Values};
    case LaunchRank: return {"launch_rank", Mapping};
    case LoopTooShort: return {"loop_too_short", Mapping};
    case MisalignedOffset: return {"misaligned_offset", Values};
    case MisalignedVector: return {"misaligned_vector", Mapping};
    case MissingAllocation: return {"missing_allocation", Arrays};
    case MissingAtomic: return {"missing_atomic", Mapping};
    case MissingBarrier: return {"missing_barrier", Order};
    case MissingBorder: return {"missing_border", Mapping};
    case MissingBroadcast: return {"missing_broadcast", Values};
    case MissingCopy: return {"missing_copy", Values};
    case MissingFence: return {"missing_fence", Order};
    case MissingGuard: return {"missing_guard", Mapping};
    case MissingHalo: return {"missing_halo", Values};
    case MissingIndexTerm: return {"missing_index_term", Mapping};
    case MissingLoop: return {"missing_loop", Mapping};
    case MissingMemset: return {"missing_memset", Values};
    case MissingPitch: return {"missing_pitch", Mapping};
    case MissingSync: return {"missing_sync", Order};
    case MissingWait: return {"missing_wait", Order};
    case NoThreadIndex: return {"no_thread_index", Mapping};
    case OneWriter: return {"one_writer", Values};
    case OverlappingTiles: return {"overlapping_tiles", Mapping};
    case PartialWarp: return {"partial_warp", Mapping};
    case PitchInBytes: return {"pitch_in_bytes", Mapping};
    case PointerByValue: return {"pointer_by_value", Arrays};
    case SeparateRows: return {"separate_rows", Mapping};
    case SharedTooLarge: return {"shared_too_large", Mapping};
    case SharedTooSmall: return {"shared_too_small", Mapping};
    case StageTooWide: return {"stage_too_wide", Values};
    case TileLayout: return {"tile_layout", Mapping};
    case UnevenHalving: return {"uneven_halving", Mapping};
    case UnsetTile: return {"unset_tile", Values};
    case UnsignedUnderflow: return {"unsigned_underflow", Mapping};
    case UpdateInPlace: return {"update_in_place", Arrays};
    case VectorTail: return {"vector_tail", Mapping};
    case WrongAddress: return {"wrong_address", Mapping};
    case WrongArgument: return {"wrong_argument", Mapping};
    case WrongAxis: return {"wrong_axis", Mapping};
    case WrongBound: return {"wrong_bound", Mapping};
    case WrongDirection: return {"wrong_direction", Values};
    case WrongFormat: return {"wrong_format", Values};
    case WrongLoopStep: return {"wrong_loop_step", Mapping};
    case WrongMask: return {"wrong_mask", Values};
    case WrongOffset: return {"wrong_offset", Mapping};
    case WrongOperator: return {"wrong_operator", Mapping};
    case WrongPointer: return {"wrong_pointer", Arrays};
    case WrongScope: return {"wrong_scope", Order};
    case WrongSize: return {"wrong_size", Values};
    case WrongStride: return {"wrong_stride", Mapping};
    case WrongType: return {"wrong_type", Values};
    }
    std::unreachable();
}

} // namespace

std::string name_of(Cause cause) {
    return facts_of(cause).first;
}

Effect effect_of(Cause cause) {
    return facts_of(cause).second;
}

bool is_among(Cause cause, std::initializer_list<Cause> causes) {
    return std::ranges::contains(causes, cause);
}

} // namespace threadmap
