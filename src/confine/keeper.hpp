// The keeper is a fresh copy of threadmap, and so has one thread and may fork. It starts a command within its walls,
// watches what it uses, and kills it and all that it started once the line to threadmap is closed.
#pragma once

#include "confine/command.hpp"

#include <array>

namespace threadmap::confine {

/// In the keeper, this never returns.
void keep_if_asked(int argc, char** argv);

namespace keeper {

constexpr int channel = 3;
/// A socket of packets. The keeper sends Started, then Ended. Any packet to it asks for SIGXCPU to be sent.
constexpr int line = 4;

struct Started {
    int process = 0;
    std::array<char, 1024> failure{}; ///< empty if there was none
};

struct Ended {
    Way way = Way::Exited;
    int status = 0;
};

/// The keeper's command line.
std::vector<std::string> words_for(const Command& command);

} // namespace keeper
} // namespace threadmap::confine
