// One run as a web page holds it: its verdict, its source and its pictures.
#pragma once

#include "draw/web/stock.hpp"
#include "work/scene/scene.hpp"

namespace threadmap::handout {

constexpr u64 most_cells_of_a_page = 10'000;
constexpr u64 most_threads_of_a_page = 1 << 14;
/// Whether a page can hold a light for each of its cells and threads.
bool fits_a_page(const Plan& plan, u64 most_cells = most_cells_of_a_page);

struct RunWriter {
    web::Stock& stock;
    Runner& runner;
    const RunOptions& options;
    Progress& progress;
    u64 most_cells = most_cells_of_a_page;

    /// A `Run` of web/data.d.ts. One with more than `most_cells` gets a still picture.
    web::Json run(const Outcome& outcome, const View& view) const;
    /// A `Picture` of it.
    web::Json picture(const Outcome& outcome, View view) const;
};

} // namespace threadmap::handout
