#include "framework/lua/dispatch/coroutine_pool.h"

#include <new>

#include "framework/lua/binding/binding.h"
#include "framework/lua/vm/vm.h"

namespace skyloom::lua {

Task& CoroutinePool::make(lua_State* L) {
    Task* task = nullptr;
    protect(L, [&] {
        task = new (lua_newuserdatauv(L, sizeof(Task), 1)) Task;
        task->dispatcher = foreign_task_.dispatcher;
        task->thread = lua_newthread(L);
        lua_setiuservalue(L, -2, 1);
        push_kept(L, kept_coroutines);
        lua_pushvalue(L, 1);
        lua_rawsetp(L, 2, task);
        task_of(task->thread) = task;
        lua_settop(L, 0);
    });
    return *task;
}

void CoroutinePool::discard(lua_State* L, Task& task) {
    task_of(task.thread) = &foreign_task_;
    push_kept(L, kept_coroutines);
    lua_pushnil(L);
    lua_rawsetp(L, -2, &task);
    lua_pop(L, 1);
}

std::size_t CoroutinePool::trim(lua_State* L) {
    const std::size_t unused = fewest_spare_ > reserve ? fewest_spare_ - reserve : 0;
    for (std::size_t i = 0; i < unused; ++i) discard(L, take(L));
    fewest_spare_ = spare_count_;
    return unused;
}

}  // namespace skyloom::lua
