// The objects that a program holds by a pointer, which is looked up before it is trusted.
#pragma once

#include "calls.hpp"

#include <map>
#include <memory>

namespace threadmap::runtime {

/// T has a `noun`, such as "stream".
template <class T> class Handles {
public:
    T* add(T object) {
        auto owned = std::make_shared<T>(std::move(object));
        return live_.emplace(owned.get(), owned).first->second.get();
    }
    bool contains(const T* handle) const { return live_.contains(handle); }
    T& at(const T* handle, cudaError_t otherwise = cudaErrorInvalidResourceHandle) const {
        const auto found = live_.find(handle);
        if (found == live_.end())
            throw Failed{otherwise, sentence("The %s was never created, or is already destroyed.", T::noun),
                         wire::Mistake::Refused};
        return *found->second;
    }
    void remove(const T* handle, cudaError_t otherwise = cudaErrorInvalidResourceHandle) {
        live_.erase(&at(handle, otherwise));
    }
    const auto& all() const { return live_; }

private:
    std::map<const T*, std::shared_ptr<T>> live_;
};

} // namespace threadmap::runtime
