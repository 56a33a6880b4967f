#include "order.hpp"

#include "streams.hpp"

#include <algorithm>

namespace threadmap::runtime {
namespace {

struct Order {
    u64 launches = 0;
    u64 all_ended_up_to = 0;
    Ended last_launches; ///< since then
    Ended known_to_the_host;
    Ended before_the_default_stream; ///< which waits for every blocking stream
    std::map<u64, Ended> before_streams;
    u64 present_stream = 0;
    bool is_blocking = false;
};

void join(Ended& into, const Ended& other) {
    for (const auto& [stream, launch] : other)
        if (launch > the<Order>().all_ended_up_to) into[stream] = std::max(into[stream], launch);
}

} // namespace

void begin_work_in(const CUstream_st& stream) {
    auto& order = the<Order>();
    order.present_stream = stream.id;
    order.is_blocking = stream.flags != cudaStreamNonBlocking;
    Ended& before = order.before_streams[stream.id];
    join(before, order.known_to_the_host);
    if (is_legacy(stream))
        join(before, order.before_the_default_stream);
    else if (order.is_blocking)
        join(before, order.before_streams[0]);
}

void end_work() {
    auto& order = the<Order>();
    if (order.is_blocking) join(order.before_the_default_stream, ended_before_this_work());
}

const Ended& ended_before_this_work() {
    return the<Order>().before_streams[the<Order>().present_stream];
}

wire::LaunchOrder order_of_a_new_launch() {
    auto& order = the<Order>();
    if (order.last_launches.size() > wire::most_streams_beside) note_that_all_work_has_ended();
    wire::LaunchOrder launch{.own = {order.present_stream, ++order.launches}};
    Ended& before = order.before_streams[order.present_stream];
    before[order.present_stream] = order.last_launches[order.present_stream] = order.launches;
    std::size_t count = 0;
    for (const auto& [stream, last] : order.last_launches)
        if (const u64 ended = std::max(before[stream], order.all_ended_up_to); ended < last)
            launch.first_beside.at(count++) = {stream, ended + 1};
    return launch;
}

void make_wait(const CUstream_st& stream, const Ended& launches) {
    begin_work_in(stream);
    join(the<Order>().before_streams[stream.id], launches);
    end_work();
}

void note_that_the_host_waited_for(const Ended& launches) {
    join(the<Order>().known_to_the_host, launches);
}

void note_that_the_host_waited_for(const CUstream_st& stream) {
    begin_work_in(stream);
    note_that_the_host_waited_for(ended_before_this_work());
}

void note_that_all_work_has_ended() {
    auto& order = the<Order>();
    order = {.launches = order.launches,
             .all_ended_up_to = order.launches,
             .present_stream = order.present_stream,
             .is_blocking = order.is_blocking};
}

} // namespace threadmap::runtime
