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

bool Holds::add(const RegionPtr& region) {
    const void* text = region->text().get();
    auto entry = std::ranges::lower_bound(entries_, text, {}, &Entry::text);
    if (entry == entries_.end() || entry->text != text) entry = entries_.insert(entry, {text, nullptr, Part::nothing});
    entry->reached = Part::all;
    if (std::exchange(entry->held, Part::all) == Part::all) return false;
    entry->owner = region;
    return true;
}

std::vector<const Region*> Holds::other_versions(const Region& region) const {
    std::vector<const Region*> versions;
    for (const Entry& entry : entries_) {
        const auto* other = entry.held == Part::all ? static_cast<const Region*>(entry.owner.get()) : &region;
        if (other != &region && other->name() == region.name()) versions.push_back(other);
    }
    return versions;
}

Holds::Part Holds::part_for(const GCObject& object) {
    return novariant(object.tt) == LUA_TSTRING ? Part::text : Part::all;
}

// Objects come in runs from one region, as the functions of a module do.
Holds::Entry& Holds::entry_for(const GCObject& object) {
    const void* text = object.next;
    if (last_found_ >= entries_.size() || entries_[last_found_].text != text) {
        last_found_ = std::ranges::lower_bound(entries_, text, {}, &Entry::text) - entries_.begin();
    }
    lua_assert(last_found_ < entries_.size() && entries_[last_found_].text == text);
    return entries_[last_found_];
}

void Holds::begin_marking() noexcept {
    for (Entry& entry : entries_) entry.reached = Part::nothing;
}

void Holds::mark(const GCObject& object) noexcept {
    Entry& entry = entry_for(object);
    entry.reached = std::max(entry.reached, part_for(object));
}

bool Holds::is_marked(const GCObject& object) noexcept { return entry_for(object).reached >= part_for(object); }

void Holds::end_marking() noexcept {
    std::erase_if(entries_, [](const Entry& entry) { return entry.reached == Part::nothing; });
    for (Entry& entry : entries_) {
        if (entry.reached == entry.held) continue;
        entry.owner = std::shared_ptr<const void>(static_cast<const Region*>(entry.owner.get())->text());
        entry.held = Part::text;
    }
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
