#include "framework/lua/vm/internals/holds.h"

#include <functional>
#include <utility>

#include "framework/lua/vm/internals/lua_headers.h"

namespace skyloom::lua {

namespace {

Holds* holds_of(const global_State* state) { return reinterpret_cast<Holds*>(state->holds); }

}  // namespace

void Holds::attach(lua_State* L) { G(L)->holds = reinterpret_cast<luai_Holds*>(this); }

Holds& Holds::of(lua_State* L) { return *holds_of(G(L)); }

// This binary search has no branch to mispredict.
std::size_t Holds::position_of(const void* address) const {
    std::size_t first = 0;
    for (std::size_t count = entries_.size() + 1; count > 1; count -= count / 2)
        first += std::less()(entries_[first + count / 2 - 1].address(), address) ? count / 2 : 0;
    return first;
}

Holds::Entry* Holds::find(const void* address) {
    const std::size_t at = position_of(address);
    return at < entries_.size() && entries_[at].address() == address ? &entries_[at] : nullptr;
}

Holds::Entry& Holds::insert(std::shared_ptr<const void> held, bool is_region) {
    const std::size_t at = position_of(held.get());
    if (at < entries_.size() && entries_[at].held == held) return entries_[at];
    // It grows in small steps, since every service has one.
    if (entries_.size() == entries_.capacity()) entries_.reserve(entries_.size() + entries_.size() / 8 + 4);
    return *entries_.insert(entries_.begin() + static_cast<std::ptrdiff_t>(at), {std::move(held), is_region});
}

bool Holds::add(const RegionPtr& region) {
    if (Entry* known = find(region.get())) return reach(*known), false;
    for (const auto& block : region->text()) insert(block, false).is_reached = true;
    insert(region, true);
    return true;
}

std::vector<const Region*> Holds::other_versions(const Region& region) const {
    std::vector<const Region*> versions;
    for (const Entry& entry : entries_) {
        const Region* other = entry.region();
        if (other == nullptr || other == &region || entry.replaced_by == region.serial()) continue;
        if (other->name() == region.name()) versions.push_back(other);
    }
    return versions;
}

void Holds::reach(Entry& entry) {
    if (std::exchange(entry.is_reached, true) || !entry.is_region) return;
    for (const auto& block : entry.region()->text()) find(block.get())->is_reached = true;
}

void Holds::begin_marking() noexcept {
    last_marked_ = nullptr;
    for (Entry& entry : entries_) entry.is_reached = false;
    // The state could ask for it again, and would expect its weak tables to have kept the rows.
    for (Entry& entry : entries_) {
        if (entry.is_region && entry.region()->is_latest) reach(entry);
    }
}

// Objects come in runs from one region, as the functions of a module do.
void Holds::mark(const GCObject& object) noexcept {
    if (std::exchange(last_marked_, object.next) != object.next) reach(*find(object.next));
}

bool Holds::is_marked(const GCObject& object) noexcept {
    return object.next == last_marked_ || find(object.next)->is_reached;
}

void Holds::end_marking() noexcept {
    std::erase_if(entries_, [](const Entry& entry) { return !entry.is_reached; });
}

}  // namespace skyloom::lua

// A state that a C module has made has no holds, and no shared objects either.
void luai_beginmarking(global_State* g) {
    if (auto* holds = skyloom::lua::holds_of(g)) holds->begin_marking();
}

void luai_markshared(global_State* g, const GCObject* o) { skyloom::lua::holds_of(g)->mark(*o); }

int luai_issharedmarked(global_State* g, const GCObject* o) { return skyloom::lua::holds_of(g)->is_marked(*o) ? 1 : 0; }

void luai_endmarking(global_State* g) {
    if (auto* holds = skyloom::lua::holds_of(g)) holds->end_marking();
}
