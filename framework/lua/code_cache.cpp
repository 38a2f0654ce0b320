#include "framework/lua/code_cache.h"

#include "framework/lua/binding.h"

namespace skyloom::lua {

namespace {

int append_piece(lua_State* /*L*/, const void* piece, std::size_t size, void* to) noexcept {
    static_cast<std::string*>(to)->append(static_cast<const char*>(piece), size);
    return 0;
}

}  // namespace

int CodeCache::load(lua_State* L, const std::string& path, CacheMode mode, const char* kinds) {
    auto known = mode == CacheMode::off ? nullptr : find(path);
    int status = LUA_OK;
    protect(L, [&] {
        status = known ? luaL_loadbufferx(L, known->bytecode.data(), known->bytecode.size(), path.c_str(), "b")
                       : luaL_loadfilex(L, path.c_str(), kinds);
    });
    if (status != LUA_OK) return status;
    if (!known && mode == CacheMode::on) {
        auto compiled = std::make_shared<Compiled>();
        lua_dump(L, append_piece, &compiled->bytecode, 0);
        compiled->libraries = libraries_named_in(compiled->bytecode);
        const std::lock_guard lock(mutex_);
        known = files_.try_emplace(path, std::move(compiled)).first->second;
    }
    protect(L, [&] { open_libraries(L, known ? known->libraries : all_libraries); });
    return LUA_OK;
}

void CodeCache::clear() {
    const std::lock_guard lock(mutex_);
    files_.clear();
}

std::shared_ptr<const CodeCache::Compiled> CodeCache::find(const std::string& path) const {
    const std::lock_guard lock(mutex_);
    const auto found = files_.find(path);
    return found != files_.end() ? found->second : nullptr;
}

}  // namespace skyloom::lua
