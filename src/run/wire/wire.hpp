// The channel between a program's process and threadmap: a stream socket on which the program asks and threadmap
// answers. Each Request is followed by its payload, and each Reply by its own. A request is carried out before it is
// answered, so streams, events, graphs and error codes exist only in the runtime library. threadmap trusts nothing that
// it is sent.
#pragma once

#include <array>
#include <cstdint>

namespace threadmap::wire {

/// The descriptor that the program inherits.
constexpr int channel = 3;

constexpr std::uint64_t longest_text = 1U << 16U;
constexpr std::uint32_t most_devices = 8;

enum class Op : std::uint32_t {
    /// The reply's payload is Facts.
    Hello,
    /// `flag` is a Memory, `to` gives the sizes, and `value` is the bytes of a texel or 0. Every size is at least 1.
    /// The reply's value is the address. Memory that the host can reach comes with a descriptor (SCM_RIGHTS, on the
    /// Reply), which the runtime maps at that address and closes. The payload is empty, or names an array of --entry.
    Allocate,
    /// `to.address` is an allocation's start.
    Free,
    /// The payload is the device name of a __device__, __constant__ or __managed__ variable. The reply's value is its
    /// address, and its payload is its size as 8 bytes. A managed one comes with a descriptor, as from Allocate.
    Variable,
    /// The payload is a kernel's device name. The reply's payload is KernelFacts, then the size of each parameter as 4
    /// bytes.
    Kernel,
    /// The payload is the rows of `to`, packed. `flag` is a Purpose, here and in the next three.
    Write,
    /// The reply's payload is the rows of `from`, packed.
    Read,
    /// From `from` to `to`, which have the same sizes.
    Copy,
    /// Each byte of `to` becomes `value`.
    Set,
    /// `value` is what Kernel replied. The payload is a LaunchShape, then the parameters, packed. The reply's value
    /// is a Failure. Its payload is a count of 8 bytes, that many MappedUses, and what the kernel printed.
    /// Status::Refused means that CUDA would not start it.
    Launch,
    /// A call failed. `flag` is a Mistake, and the payload says what and why, in whole sentences.
    Report,
    /// The program called what the runtime lacks; the payload names it, to follow "it uses". There is no reply: the
    /// program is stopped.
    Unsupported,
    /// A fatal signal, or an answer to SIGXCPU. `value` is the signal, and `flag` whether malloc has failed. The
    /// payload
    /// is 8-byte words: si_addr, then the general registers. If the reply has the value 1, the program maps a page
    /// there and goes on. Otherwise it dies by the signal.
    Crash,
    /// The program called exit() with the status `value`, or returned it from main. `flag` is as for Crash.
    /// It is not sent if both are 0.
    Exit,
    /// `to` is written and `from` is read, perhaps beside other work; either may be empty, or the host's. `flag` is a
    /// User, and the payload an Order. It changes nothing.
    Use,
};

enum class User : std::uint32_t { Copy, Set, Host };

enum class Memory : std::uint32_t {
    Device,
    Managed,
    Pinned,     ///< cudaMallocHost and cudaHostAlloc
    Image,      ///< a cudaArray
    Descriptor, ///< the threadmap_image behind a texture's or a surface's handle
};

enum class Purpose : std::uint32_t {
    Program, ///< a copy or a set that the program asked for
    Library, ///< cuBLAS takes its operands, or stores its result
    Own,     ///< the runtime's bookkeeping
};

enum class Mistake : std::uint32_t {
    Expectable,   ///< a query or an allocation failed, which a program may be ready for
    Refused,      ///< CUDA refuses a copy, a set or a free
    UseAfterFree, ///< likewise, as the memory is already freed
    NoSuchDevice, ///< cudaSetDevice(`value`) failed in a program that never asked how many there are
    HostOverrun,  ///< a copy goes past the end of a block from malloc or new
    MissingFile,  ///< fopen failed; the payload is only the path
};

/// What leaves a real GPU unusable.
enum class Failure : std::uint64_t { None, IllegalAddress, MisalignedAddress, Assertion, Trap };

/// Rows of memory within one allocation. Sizes and pitches are bytes.
struct Box {
    std::uint64_t address = 0;
    std::uint64_t row_bytes = 0;
    std::uint64_t rows = 1;
    std::uint64_t layers = 1;
    std::uint64_t pitch = 0;       ///< from one row to the next; at least row_bytes
    std::uint64_t layer_pitch = 0; ///< from one layer to the next; unused if there is one
};

/// Addresses of instructions in the executable, innermost first, as its debug information counts them; the rest are 0.
/// A caller's lies within its call instruction.
using Frames = std::array<std::uint64_t, 24>;

struct Request {
    Op op = Op::Hello;
    std::uint32_t flag = 0;
    std::uint64_t device = 0; ///< the current one
    std::uint64_t value = 0;
    Box to;
    Box from;
    Frames frames{};
    std::uint64_t payload_bytes = 0;
};

enum class Status : std::uint64_t { Done, Refused };

struct Reply {
    Status status = Status::Done;
    std::uint64_t value = 0;
    std::uint64_t payload_bytes = 0;
};

struct Facts {
    std::uint64_t devices = 1;
    std::uint64_t compute_capability = 75;
    std::uint64_t memory_bytes = 0; ///< of each device; an Allocate past it is refused
};

struct KernelFacts {
    std::uint64_t static_shared_bytes = 0;
    std::uint64_t local_bytes = 0;
    std::uint64_t most_threads = 0; ///< of a block, with __launch_bounds__
};

/// A stream has two queues: one of launches, and one of copies and sets.
constexpr std::size_t most_queues_beside = 68;

struct WorkPlace {
    std::uint64_t stream = 0;
    std::uint64_t number = 0; ///< counted from 1, over all queues
    std::uint64_t is_a_copy = 0;
};

struct Order {
    WorkPlace own;
    /// In each queue that it does not wait for, the first work that may still be running. The rest are 0.
    std::array<WorkPlace, most_queues_beside> first_beside{};
};

/// A managed or pinned allocation that a launch used.
struct MappedUse {
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    std::uint64_t is_written = 0;
};

struct LaunchShape {
    std::array<std::uint32_t, 3> grid{};
    std::array<std::uint32_t, 3> block{};
    std::uint64_t dynamic_shared_bytes = 0;
    /// What cudaFuncAttributeMaxDynamicSharedMemorySize was set to for this kernel; 0 if it was not.
    std::uint64_t allowed_shared_bytes = 0;
    Order order;
};

} // namespace threadmap::wire
