#include "framework/lua/vm/internals/write_log.h"

#include <algorithm>
#include <climits>
#include <span>
#include <utility>

#include "framework/core/memory/prefetch.h"
#include "framework/lua/vm/internals/guarded_write.h"
#include "framework/lua/vm/internals/objects.h"

namespace skyloom::lua {

namespace {

constexpr unsigned first_slots = 16;
/// A list of up to this many slots is kept, however little of it is used.
constexpr unsigned kept_slots = 256;
/// In `Watched::notes`, once a note stands for all keys.
constexpr std::size_t noted_whole = SIZE_MAX;

WriteLog*& log_of(Udata& owner) { return *reinterpret_cast<WriteLog**>(getudatamem(&owner)); }

void guard(lua_State* L, Table& table, Udata& owner, LogMark mark) {
    table.flags |= BITGUARD;
    table.age = reinterpret_cast<std::uintptr_t>(&owner) | static_cast<std::size_t>(mark) << OWNERBITS;
    luaC_objbarrier(L, &table, &owner);
}

bool is_weak(lua_State* L, const Table& table) { return fasttm(L, table.metatable, TM_MODE) != nullptr; }

void grow(lua_State* L, Table& list) {
    if (list.alimit > INT_MAX / 2) luaM_error(L);
    luaH_resizearray(L, &list, std::max(2 * list.alimit, first_slots));
}

void set_slot(lua_State* L, Table& list, std::size_t slot, const TValue& value) {
    setobj2t(L, &list.array[slot], &value);
    luaC_barrierback(L, as_object(&list), &value);
}

TValue value_of(lua_State* L, Table& table) {
    TValue value;
    sethvalue(L, &value, &table);
    return value;
}

}  // namespace

void WriteLog::Reader::push_table(lua_State* L) const { lua::push_table(L, watched_->table); }

void WriteLog::Reader::prefetch_table() const {
    if (watched_ == nullptr) return;
    constexpr std::size_t most_nodes = 32;
    const Table& table = *watched_->table;
    prefetch(table.node, std::min<std::size_t>(sizenode(&table), most_nodes) * sizeof(Node));
}

void WriteLog::Reader::detach() noexcept {
    Watched* watched = std::exchange(watched_, nullptr);
    if (watched == nullptr) return;
    unlink();
    if (!watched->readers.empty() || std::exchange(watched->is_unread, true)) return;
    watched->next_unread = std::exchange(watched->log->unread_, watched);
}

WriteLog::WriteLog(lua_State* L) {
    run_allocating(L, [&] {
        lua_newuserdatauv(L, sizeof(void*), 2);
        owner_ = uvalue(value_at(L, 1));
        log_of(*owner_) = nullptr;
        int value = 0;
        for (Table** list : {&anchors_, &entries_}) {
            lua_newtable(L);
            *list = hvalue(value_at(L, -1));
            lua_setiuservalue(L, 1, ++value);
            // So nothing replaces what they hold.
            guard(L, **list, *owner_, LogMark::list);
        }
        lua_rawsetp(L, LUA_REGISTRYINDEX, owner_);
    });
    log_of(*owner_) = this;
}

WriteLog::~WriteLog() { log_of(*owner_) = nullptr; }

bool WriteLog::attach(lua_State* L, int index, Reader& reader) {
    Table& table = *hvalue(value_at(L, index));
    const bool is_ours = is_logged(table) && ownerof(&table) == as_object(owner_);
    const bool can_watch = isshared(shown(&table)) || ((is_ours || !isguarded(&table)) && !is_weak(L, table));
    if (can_watch && reader.table() == &table) return true;
    reader.detach();
    if (!can_watch) return false;
    Watched* found = find(table);
    reader.watched_ = found != nullptr ? found : &watch(L, table);
    reader.watched_->readers.push_back(reader);
    return true;
}

WriteLog::Watched* WriteLog::find(const Table& table) {
    if (last_found_ != nullptr && last_found_->table == &table) return last_found_;
    const auto found = watched_.find(&table);
    return last_found_ = found != watched_.end() ? found->second.get() : nullptr;
}

std::uint32_t WriteLog::anchor(lua_State* L, Table& table) {
    if (free_anchors_.empty()) {
        const unsigned before = anchors_->alimit;
        if (lua_checkstack(L, 2) == 0) throw std::bad_alloc();
        run_allocating(L, [&] { grow(L, *anchors_); });
        free_anchors_.reserve(anchors_->alimit);
        for (unsigned slot = anchors_->alimit; slot > before; --slot) free_anchors_.push_back(slot - 1);
    }
    const std::uint32_t slot = free_anchors_.back();
    free_anchors_.pop_back();
    set_slot(L, *anchors_, slot, value_of(L, table));
    return slot;
}

void WriteLog::free_anchor(std::uint32_t anchor) {
    setempty(&anchors_->array[anchor]);
    free_anchors_.push_back(anchor);
}

WriteLog::Watched& WriteLog::watch(lua_State* L, Table& table) {
    auto made = std::make_unique<Watched>(Watched{this, &table, anchor(L, table)});
    if (isview(&table)) made->shown_anchor = anchor(L, *shown(&table));
    Watched& watched = *watched_.emplace(&table, std::move(made)).first->second;
    if (watched.shown_anchor) views_.push_back(&watched);
    if (!isguarded(&table)) guard(L, table, *owner_, LogMark::watched);
    return watched;
}

void WriteLog::release(lua_State* L, Watched& watched) {
    Table& table = *watched.table;
    if (is_logged(table)) {
        resetbits(table.flags, BITGUARD);
        table.age = G(L)->age;
    }
    free_anchor(watched.anchor);
    if (watched.shown_anchor) {
        free_anchor(*watched.shown_anchor);
        std::erase(views_, &watched);
    }
    last_found_ = nullptr;
    watched_.erase(&table);
}

void WriteLog::take_touched(const std::function<void(Reader&)>& visit) {
    while (touched_ != nullptr) {
        Watched& watched = *std::exchange(touched_, touched_->next_touched);
        watched.is_touched = false;
        for (Reader& reader : watched.readers) visit(reader);
    }
}

void WriteLog::open(lua_State* L, const std::function<void(Reader&, Note)>& visit) {
    for (Watched* view : views_) {
        const std::uint32_t slot = view->shown_anchor.value_or(0);
        if (hvalue(&anchors_->array[slot]) == shown(view->table)) continue;
        set_slot(L, *anchors_, slot, value_of(L, *shown(view->table)));
        for (Reader& reader : view->readers) visit(reader, anything);
    }
    for (opened_ = 0; opened_ < size_; ++opened_) {
        const TValue* entry = &entries_->array[2 * opened_];
        Watched* watched = find(*hvalue(entry));
        if (watched == nullptr) continue;
        watched->notes = 0;
        const Note note = ttisnil(entry + 1) ? anything : static_cast<Note>(opened_);
        for (Reader& reader : watched->readers) visit(reader, note);
    }
}

void WriteLog::push_key(lua_State* L, Note note) const {
    setobj2s(L, L->top.p, &entries_->array[2 * std::size_t{note} + 1]);
    api_incr_top(L);
}

void WriteLog::close(lua_State* L) {
    const std::span slots(entries_->array, 2 * size_);
    const auto kept_end = std::shift_left(slots.begin(), slots.end(), static_cast<std::ptrdiff_t>(2 * opened_));
    for (TValue& each : std::span(kept_end, slots.end())) setempty(&each);
    size_ -= std::exchange(opened_, 0);
    if (size_ == 0 && entries_->alimit > kept_slots + 8 * slots.size()) luaH_resizearray(L, entries_, 0);

    for (Watched* next = std::exchange(unread_, nullptr); next != nullptr;) {
        Watched& watched = *std::exchange(next, next->next_unread);
        if (!watched.readers.empty()) {
            watched.is_unread = false;
        } else if (watched.is_touched) {
            watched.next_unread = std::exchange(unread_, &watched);
        } else {
            release(L, watched);
        }
    }
}

// Once a table has had more writes than it has slots, reading all of it costs no more. That bounds the list.
void WriteLog::note(lua_State* L, Table& table, const TValue& key) {
    Watched& watched = *find(table);
    if (!std::exchange(watched.is_touched, true)) watched.next_touched = std::exchange(touched_, &watched);
    if (watched.notes == noted_whole) return;
    if (2 * size_ == entries_->alimit) grow(L, *entries_);
    const bool is_whole = ttisnil(&key) || watched.notes > table.alimit + std::size_t{1} * sizenode(&table);
    set_slot(L, *entries_, 2 * size_, value_of(L, table));
    set_slot(L, *entries_, 2 * size_ + 1, is_whole ? G(L)->nilvalue : key);
    ++size_;
    watched.notes = is_whole ? noted_whole : watched.notes + 1;
}

void WriteLog::write(lua_State* L, Table& table, const TValue* key, const TValue& value) {
    WriteLog* log = log_of(*gco2u(ownerof(&table)));
    if (key == nullptr) {
        if (log != nullptr) log->note(L, table, G(L)->nilvalue);
        return;
    }
    const TValue* slot = luaH_get(&table, key);
    const bool is_left_out = ttisstring(key) && getstr(tsvalue(key))[0] == '_';
    const bool is_same = isempty(slot) ? ttisnil(&value) : is_identical(*slot, value);
    if (log != nullptr && !is_left_out && !is_same) log->note(L, table, normalized(*key));
    store(L, table, *key, slot, value);
}

}  // namespace skyloom::lua
