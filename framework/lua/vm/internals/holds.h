#pragma once

#include <cstdint>
#include <lua.hpp>
#include <vector>

#include "framework/lua/vm/internals/region.h"

namespace skyloom::lua {

/// The regions, and the blocks of their text, that one state may refer to. Each full cycle of its collector lets go of
/// those that it has not reached, except for the latest version of a table. It must outlive the state. That state's
/// thread only.
class Holds {
public:
    void attach(lua_State* L);
    static Holds& of(lua_State* L);

    /// Keeps the region through the collector's present cycle at least. False if it was held already.
    bool add(const RegionPtr& region);
    /// The other versions of that table that the state may refer to, but for those noted as replaced by this one.
    std::vector<const Region*> other_versions(const Region& region) const;
    void note_replaced(const Region& older, const Region& by) { find(&older)->replaced_by = by.serial(); }
    /// For after the state has been closed.
    void clear() { entries_ = std::vector<Entry>(); }

    // The collector's hooks.
    void begin_marking() noexcept;
    void mark(const GCObject& object) noexcept;
    bool is_marked(const GCObject& object) noexcept;
    void end_marking() noexcept;

private:
    struct Entry {
        const void* address() const { return held.get(); }
        const Region* region() const { return is_region ? static_cast<const Region*>(held.get()) : nullptr; }

        std::shared_ptr<const void> held;
        bool is_region = false;
        bool is_reached = true;
        std::uint32_t replaced_by = 0;
    };

    std::size_t position_of(const void* address) const;
    Entry* find(const void* address);
    Entry& insert(std::shared_ptr<const void> held, bool is_region);
    void reach(Entry& entry);

    /// Sorted by address.
    std::vector<Entry> entries_;
    const void* last_marked_ = nullptr;
};

}  // namespace skyloom::lua
