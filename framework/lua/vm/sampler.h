#pragma once

#include <lua.hpp>
#include <map>
#include <mutex>
#include <string>
#include <tuple>

#include "framework/core/actor/address.h"

namespace skyloom::lua {

class Runtime;

/// The sampling profiler. While it records a service, a thread probes that service about once a millisecond, and the
/// hook that a probe sets records the Lua stack. At other times it costs nothing. Any thread.
class Sampler {
public:
    /// Each stack is its frames, innermost first, as "name\tsource\tline\tdigest\n". The digest is that of the
    /// function's bytecode, and tells which version of its file it is from.
    using Stacks = std::map<std::string, std::int64_t>;

    /// Adds the module `skyloom.internal.vm.sampler`. It must outlive the node's services.
    explicit Sampler(Runtime& runtime);

    /// In a hook. False unless the service of `L` is being recorded. It does not raise.
    static bool take_sample(lua_State* L) noexcept;

    /// Throws if the service is being recorded already, or too many are.
    void begin(Address service);
    Stacks end(Address service);

private:
    struct Recording {
        Stacks stacks;
        /// By closure, source and line, since a later closure may get the same address.
        std::map<std::tuple<const void*, const void*, int>, std::int64_t> digests;

        void append_frames(std::string& stack, lua_State* L);
    };

    std::mutex mutex_;
    std::map<Address, Recording> recordings_;
};

}  // namespace skyloom::lua
