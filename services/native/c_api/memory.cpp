// The C API's allocator, which is the process's malloc, and its figures, which are those of services' Lua heaps.
#include <malloc.h>

#include <cstdio>
#include <cstring>
#include <vector>

#include "framework/core/actor/registry.h"
#include "framework/core/text/error.h"
#include "framework/lua/binding/binding.h"
#include "services/native/c_api/c_api.h"

namespace skyloom::native {

namespace {

std::vector<std::pair<Address, std::size_t>> heap_sizes(const Node& node) {
    std::vector<std::pair<Address, std::size_t>> sizes;
    node.registry().for_each([&](const ServiceSlot& slot) { sizes.emplace_back(slot.address(), slot.memory.get()); });
    return sizes;
}

lua::Pushed push_heap_sizes(lua_State* L, Service& service) {
    const auto sizes = heap_sizes(service.node());
    lua::protect(L, [&] {
        lua_newtable(L);
        for (const auto& each : sizes) {
            lua::push(L, each.second);
            lua_rawseti(L, -2, static_cast<lua_Integer>(each.first));
        }
    });
    return {1};
}

/// Skynet, when it is built without jemalloc, also logs a line and returns 0.
int lacks_jemalloc(const char* function, const char* name) {
    return CApi::call(function, nullptr, 0, [&](CApi& /*api*/) -> int {
        throw Error(R"(Skyloom has no jemalloc to ask for "{}": use skynet.memory)", text_at(name));
    });
}

}  // namespace

extern "C" {

// Skynet's header makes these seven the C library's names. A module that declares them by itself asks for them.
void* skynet_malloc(std::size_t size) { return std::malloc(size); }
void* skynet_calloc(std::size_t count, std::size_t size) { return std::calloc(count, size); }
void* skynet_realloc(void* block, std::size_t size) { return std::realloc(block, size); }
void skynet_free(void* block) { std::free(block); }
void* skynet_memalign(std::size_t alignment, std::size_t size) { return memalign(alignment, size); }
void* skynet_aligned_alloc(std::size_t alignment, std::size_t size) { return std::aligned_alloc(alignment, size); }
int skynet_posix_memalign(void** block, std::size_t alignment, std::size_t size) {
    return posix_memalign(block, alignment, size);
}

char* skynet_strdup(const char* text) { return strdup(text); }

void* skynet_lalloc(void* block, std::size_t /*old_size*/, std::size_t size) {
    if (size != 0) return std::realloc(block, size);
    std::free(block);
    return nullptr;
}

std::size_t malloc_current_memory() {
    const Service* current = Service::current();
    return current != nullptr ? current->slot().memory.get() : 0;
}

std::size_t malloc_used_memory() {
    std::size_t total = 0;
    CApi::call(__func__, nullptr, [&](CApi& api) {
        for (const auto& each : heap_sizes(api.node())) total += each.second;
    });
    return total;
}

/// Blocks are not counted, as in `skynet.memory`.
std::size_t malloc_memory_block() { return 0; }

void skynet_debug_memory(const char* note) {
    const Service* current = Service::current();
    const auto address = static_cast<unsigned>(current != nullptr ? current->address() : Address::none);
    std::fprintf(stderr, "[:%08x] %s %zu\n", address, text_at(note).data(), malloc_current_memory());
}

void dump_c_mem() {
    CApi::call(__func__, nullptr, [](CApi& api) {
        for (const auto& [address, size] : heap_sizes(api.node())) {
            api.node().log(Address::none, fmt::format("{} -> {}kb", to_text(address), size / 1024));
        }
    });
}

int dump_mem_lua(lua_State* L) { return lua::bind<push_heap_sizes>(L); }

void memory_info_dump(const char* /*options*/) { lacks_jemalloc(__func__, "stats"); }
std::size_t mallctl_int64(const char* name, std::size_t* /*value*/) { return lacks_jemalloc(__func__, name); }
int mallctl_opt(const char* name, int* /*value*/) { return lacks_jemalloc(__func__, name); }
bool mallctl_bool(const char* name, bool* /*value*/) { return lacks_jemalloc(__func__, name) != 0; }
int mallctl_cmd(const char* name) { return lacks_jemalloc(__func__, name); }

}  // extern "C"

}  // namespace skyloom::native
