// A seccomp filter under construction.
#pragma once

#include "base/diagnostic.hpp"

#include <seccomp.h>

#include <cstring>
#include <initializer_list>
#include <memory>

namespace threadmap::confine {

class Filter {
public:
    explicit Filter(u32 otherwise) : context_(seccomp_init(otherwise), seccomp_release) {
        check(seccomp_attr_set(context_.get(), SCMP_FLTATR_ACT_BADARCH, otherwise));
    }

    /// For each of `calls`, where all the `conditions` hold.
    void add(u32 action, std::initializer_list<int> calls, std::initializer_list<scmp_arg_cmp> conditions = {}) {
        for (const int call : calls)
            check(seccomp_rule_add_array(context_.get(), action, call, conditions.size(), conditions.begin()));
    }
    void load() { check(seccomp_load(context_.get())); }
    int listener() const { return seccomp_notify_fd(context_.get()); }

private:
    static void check(int result) {
        if (result < 0) throw Refusal(std::string("cannot filter system calls: ") + std::strerror(-result));
    }

    std::unique_ptr<void, decltype(&seccomp_release)> context_;
};

} // namespace threadmap::confine
