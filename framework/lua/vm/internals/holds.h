#pragma once

#include <cstdint>
#include <lua.hpp>
#include <span>
#include <vector>

#include "framework/lua/vm/internals/region.h"

namespace skyloom::lua {

/// The regions that one state may refer to. Each full cycle of its collector lets go of those that it has not reached.
/// It must outlive the state. That state's thread only.
class Holds {
public:
    void attach(lua_State* L);
    static Holds& of(lua_State* L);

    /// Keeps the region through the collector's present cycle at least. False if it was held already.
    bool add(const RegionPtr& region);
    /// The other versions of that table, of which the state may hold more than strings.
    std::vector<const Region*> other_versions(const Region& region) const;
    /// For after the state has been closed.
    void clear() { entries_ = std::vector<Entry>(); }

    // The collector's hooks.
    void begin_marking() noexcept;
    void mark(const GCObject& object) noexcept;
    bool is_marked(const GCObject& object) noexcept;
    void end_marking() noexcept;

private:
    enum class Part : std::uint8_t { nothing, text, all };

    struct Entry {
        const void* text;
        /// The region, or only its text.
        std::shared_ptr<const void> owner;
        Part held;
        Part reached;
    };

    static Part part_for(const GCObject& object);
    Entry& entry_for(const GCObject& object);

    /// Sorted by `text`.
    std::vector<Entry> entries_;
    std::size_t last_found_ = 0;
};

}  // namespace skyloom::lua
