#include "framework/lua/vm/internals/name_pool.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <random>
#include <string_view>
#include <vector>

#include "framework/lua/vm/internals/lua_headers.h"

namespace skyloom::lua {

namespace {

/// A hash set that is read without a lock. A slot has a string's address, and above it 16 bits of the string's hash.
class NameIndex {
public:
    explicit NameIndex(unsigned bits) : shift_(32 - bits), slots_(std::size_t{1} << bits) {}

    TString* find(std::string_view text, unsigned hash) const {
        for (std::size_t at = first_slot(hash);; at = (at + 1) & (slots_.size() - 1)) {
            const std::uint64_t slot = slots_[at].load(std::memory_order_acquire);
            if (slot == 0) return nullptr;
            if ((slot & ~address_bits) != tag(hash)) continue;
            auto* name = reinterpret_cast<TString*>(slot & address_bits);
            if (std::string_view(getshrstr(name), name->shrlen) == text) return name;
        }
    }

    void insert(const TString* name) {
        std::size_t at = first_slot(name->hash);
        while (slots_[at].load(std::memory_order_relaxed) != 0) at = (at + 1) & (slots_.size() - 1);
        slots_[at].store(tag(name->hash) | reinterpret_cast<std::uintptr_t>(name), std::memory_order_release);
    }

    std::size_t capacity() const { return slots_.size() / 4; }
    unsigned bits() const { return 32 - shift_; }

private:
    static constexpr std::uint64_t address_bits = (std::uint64_t{1} << 48U) - 1;

    static std::uint64_t tag(unsigned hash) { return std::uint64_t{hash} << 48U; }
    std::size_t first_slot(unsigned hash) const { return (hash * 0x9e3779b1U) >> shift_; }

    unsigned shift_;
    std::vector<std::atomic<std::uint64_t>> slots_;
};

constinit std::atomic<const NameIndex*> current_index = nullptr;

class NamePool {
public:
    static NamePool& of_process() {
        static auto* const pool = new NamePool;  // Never destroyed, since threads may still run at the exit.
        return *pool;
    }

    TString* add(const TString& string) {
        const std::lock_guard lock(mutex_);
        if (TString* known = find_name(string); known != nullptr || names_.size() == most_names) return known;
        if (indexes_.empty() || names_.size() == indexes_.back().capacity()) grow();
        const std::size_t size = sizelstring(string.shrlen);
        auto* name = static_cast<TString*>(std::memcpy(memory_.allocate(size, alignof(TString)), &string, size));
        name->next = nullptr;
        name->u.hnext = nullptr;
        name->marked = G_OLD;  // Gray and old, as the strings that Lua itself never collects.
        names_.push_back(name);
        indexes_.back().insert(name);
        return name;
    }

private:
    /// This bounds what ever-changing code or data can leave here, at about 30 MiB. Other names only compare slower.
    static constexpr std::size_t most_names = std::size_t{1} << 18U;

    // The earlier indexes stay, because a reader may still be in one.
    void grow() {
        NameIndex& index = indexes_.emplace_back(indexes_.empty() ? 12 : indexes_.back().bits() + 1);
        for (const TString* name : names_) index.insert(name);
        current_index.store(&index, std::memory_order_release);
    }

    std::mutex mutex_;
    std::pmr::monotonic_buffer_resource memory_;
    std::vector<const TString*> names_;
    std::deque<NameIndex> indexes_;
};

bool is_identifier(std::string_view text) {
    const auto is_word = [](char c) {
        return c == '_' || (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z');
    };
    return std::ranges::all_of(text, is_word) && (text.empty() || text.front() > '9');
}

}  // namespace

TString* find_name(const TString& string) { return luai_findpooled(string.contents, string.shrlen, string.hash); }

TString* add_name(const TString& string) {
    if (TString* known = find_name(string)) return known;
    return is_identifier({string.contents, string.shrlen}) ? NamePool::of_process().add(string) : nullptr;
}

void add_library_names() {
    const std::unique_ptr<lua_State, decltype(&lua_close)> state(luaL_newstate(), lua_close);
    if (!state) throw std::bad_alloc();
    luaL_openlibs(state.get());
    const stringtable& strings = G(state)->strt;
    for (int bucket = 0; bucket < strings.size; ++bucket) {
        for (const TString* each = strings.hash[bucket]; each != nullptr; each = each->u.hnext) add_name(*each);
    }
}

}  // namespace skyloom::lua

TString* luai_findpooled(const char* bytes, std::size_t size, unsigned hash) {
    const auto* index = skyloom::lua::current_index.load(std::memory_order_acquire);
    return index != nullptr ? index->find({bytes, size}, hash) : nullptr;
}

unsigned luai_sharedseed() {
    static const unsigned seed = std::random_device()();
    return seed;
}
