// A lesson's claims are checked by running it, and by doing what it says to try.
#pragma once

#include "judge/trace/trace.hpp"
#include "support/runs.hpp"
#include "work/scene/scene.hpp"

#include <gtest/gtest.h>

#include <cstring>
#include <map>

namespace threadmap::test {

using Kinds = std::set<std::string>;

/// A lesson being worked through.
class Try {
public:
    explicit Try(const std::string& name) : scene_(open_input(name)) { rerun(); }

    Try& set(const std::function<void(Formula&)>& change) { return change(*scene_.formula), rerun(); }
    Try& arg(const std::string& name, int value) {
        return put_setting(scene_.job.launch.args, name, std::to_string(value)), rerun();
    }
    Try& edit(const std::string& from, const std::string& to) {
        EXPECT_TRUE(scene_.job.source.text.contains(from)) << from;
        return scene_.job.source.text = replace_all(scene_.job.source.text, from, to), rerun();
    }

    const Plan& plan() const { return *outcome.plan; }
    const Launch& launch() const { return plan().launches[0]; }
    const Cost& cost() const { return *outcome.analysis.cost; }
    Kinds errors() const { return test::errors_of(outcome); }
    const Plane& writes(const char* array = "out") const { return *test::record_of(outcome, array).writes; }
    const Plane& reads(const char* array) const { return *test::record_of(outcome, array).reads; }
    template <typename T> std::vector<T> values(const char* array) const {
        const std::vector<u8> bytes = test::contents_of(outcome, array);
        std::vector<T> all(bytes.size() / sizeof(T));
        std::memcpy(all.data(), bytes.data(), bytes.size());
        return all;
    }
    /// The cells of `from` that a cell was computed from.
    std::vector<s64> sources(const std::string& cell, const char* from) const {
        Progress progress;
        return trace_of(plan(), *outcome.record, cell_named(plan(), cell, ""), 0, progress)
            .sources.at(plan().find_array(from).value());
    }
    u64 unwritten() const { return plan().arrays[0].cells() - writes().totals.touched; }
    ThreadPlace writer(s64 cell) const { return plan().place_of(writes().at(cell).lowest); }
    bool is_exact() const { return errors().empty() && unwritten() == 0 && writes().totals.max_count == 1; }
    static u64 each(const Traffic& traffic) {
        return traffic.units % traffic.requests == 0 ? traffic.units / traffic.requests : 0;
    }
    u64 store_sectors() const { return each(cost().total.global_store); }
    u64 load_sectors() const { return each(cost().total.global_load); }
    u64 load_turns() const { return each(cost().total.shared_load); }

    Outcome outcome;

private:
    Try& rerun() { return outcome = test::run(job_of(scene_)), *this; }

    Scene scene_;
};

using Claims = std::map<std::string, void (*)(Try&)>;
Claims claims_of_patterns();

} // namespace threadmap::test

#define CLAIM(...) EXPECT_TRUE((__VA_ARGS__))
