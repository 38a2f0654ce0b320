#include "framework/lua/vm/internals/holds.h"

#include <algorithm>
#include <utility>

#include "framework/lua/vm/internals/lua_headers.h"

namespace skyloom::lua {

namespace {

Holds* holds_of(const global_State* state) { return reinterpret_cast<Holds*>(state->holds); }

}  // namespace

void Holds::attach(lua_State* L) { G(L)->holds = reinterpret_cast<luai_Holds*>(this); }

Holds& Holds::of(lua_State* L) { return *holds_of(G(L)); }

// Objects come in runs from one region, as the functions of a module do.
Holds::Entry* Holds::find(const void* address) {
    const auto is_found = [&] { return last_found_ < entries_.size() && entries_[last_found_].address() == address; };
    if (!is_found()) last_found_ = std::ranges::lower_bound(entries_, address, {}, &Entry::address) - entries_.begin();
    return is_found() ? &entries_[last_found_] : nullptr;
}

Holds::Entry& Holds::insert(std::shared_ptr<const void> held, bool is_region) {
    if (Entry* known = find(held.get())) return *known;
    // It grows in small steps, since every service has one.
    if (entries_.size() == entries_.capacity()) entries_.reserve(entries_.size() + entries_.size() / 8 + 4);
    return *entries_.insert(entries_.begin() + last_found_, {std::move(held), is_region});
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
    for (Entry& entry : entries_) entry.is_reached = false;
    // The state could ask for it again, and would expect its weak tables to have kept the rows.
    for (Entry& entry : entries_) {
        if (entry.is_region && entry.region()->is_latest) reach(entry);
    }
}

void Holds::mark(const GCObject& object) noexcept { reach(*find(object.next)); }

bool Holds::is_marked(const GCObject& object) noexcept { return find(object.next)->is_reached; }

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
