// The slips that a diagnosis can name, and what mending each one changes.
#pragma once

#include "base/numbers.hpp"

#include <initializer_list>
#include <string>

namespace threadmap {

enum class Cause : u8 {
    AllocationTooSmall,
    BarrierAcrossBlocks,
    BarrierInBranch,
    BlockTooLarge,
    BlockTooSmall,
    BlockDimForGridDim,
    CommaForDim3,
    CountForBytes,
    DivModMismatch,
    EarlyExit,
    EarlyFree,
    EmptyLaunch,
    GridAxesSwapped,
    GridBlockSwapped,
    GridTooLarge,
    GridTooSmall,
    GridDimForBlockDim,
    GuardOffByOne,
    IndexOverflow,
    IntegerDivision,
    LaunchRank,
    LoopTooShort,
    MisalignedOffset,
    MisalignedVector,
    MissingAllocation,
    MissingAtomic,
    MissingBarrier,
    MissingBorder,
    MissingBroadcast,
    MissingCopy,
    MissingFence,
    MissingGuard,
    MissingHalo,
    MissingIndexTerm,
    MissingLoop,
    MissingMemset,
    MissingPitch,
    MissingSync,
    MissingWait,
    NoThreadIndex,
    OneWriter,
    OverlappingTiles,
    PartialWarp,
    PitchInBytes,
    PointerByValue,
    SeparateRows,
    SharedTooLarge,
    SharedTooSmall,
    StageTooWide,
    TileLayout,
    UnevenHalving,
    UnsetTile,
    UnsignedUnderflow,
    UpdateInPlace,
    VectorTail,
    WrongAddress,
    WrongArgument,
    WrongAxis,
    WrongBound,
    WrongDirection,
    WrongFormat,
    WrongLoopStep,
    WrongMask,
    WrongOffset,
    WrongOperator,
    WrongPointer,
    WrongScope,
    WrongSize,
    WrongStride,
    WrongType,
};

/// The evidence that a fix must give depends on this.
enum class Effect : u8 {
    Mapping, ///< which threads go to which cells
    Order,   ///< only when they do
    Values,  ///< what they find there or leave there, or what the host does
    Arrays,  ///< which arrays there are, though every access stays as it is
};

/// "griddim_for_blockdim"
std::string name_of(Cause cause);
Effect effect_of(Cause cause);
bool is_among(Cause cause, std::initializer_list<Cause> causes);

} // namespace threadmap
