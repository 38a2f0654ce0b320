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
    if (const auto bytecode = mode == CacheMode::off ? nullptr : find(path)) {
        return luaL_loadbufferx(L, bytecode->data(), bytecode->size(), path.c_str(), "b");
    }
    int status = LUA_OK;
    protect(L, [&] { status = luaL_loadfilex(L, path.c_str(), kinds); });
    if (status == LUA_OK && mode == CacheMode::on) {
        auto bytecode = std::make_shared<std::string>();
        lua_dump(L, append_piece, bytecode.get(), 0);
        const std::lock_guard lock(mutex_);
        bytecode_.try_emplace(path, std::move(bytecode));
    }
    return status;
}

void CodeCache::clear() {
    const std::lock_guard lock(mutex_);
    bytecode_.clear();
}

std::shared_ptr<const std::string> CodeCache::find(const std::string& path) const {
    const std::lock_guard lock(mutex_);
    const auto found = bytecode_.find(path);
    return found != bytecode_.end() ? found->second : nullptr;
}

}  // namespace skyloom::lua
