// A Lua module that calls the C API on behalf of the service that has loaded it.
#include <stdlib.h>
#include <string.h>

#include "api.h"

static Context* context_of(lua_State* L) { return lua_touserdata(L, REGISTRY - 1); }
static long long integer_at(lua_State* L, int index) { return luaL_optinteger(L, index, 0); }
static const char* text_at(lua_State* L, int index) { return luaL_optlstring(L, index, NULL, NULL); }
static int give_integer(lua_State* L, long long value) { return lua_pushinteger(L, value), 1; }
static int give_text(lua_State* L, const char* text) { return lua_pushstring(L, text), 1; }

// source, destination, type, session, text, and a size if it is not the text's.
static int send(lua_State* L) {
    const char* text = text_at(L, 5);
    const int type = integer_at(L, 3);
    void* bytes = text && (type & GIVES_BLOCK) ? skynet_strdup(text) : (void*)text;
    const size_t size = luaL_optinteger(L, 6, text ? strlen(text) : 0);
    return give_integer(
        L, skynet_sendname(context_of(L), integer_at(L, 1), text_at(L, 2), type, integer_at(L, 4), bytes, size));
}

static int push(lua_State* L) {
    const char* text = text_at(L, 3);
    Message message = {5, 6, skynet_strdup(text), strlen(text) | (size_t)integer_at(L, 2) << 56};
    const int status = skynet_context_push(integer_at(L, 1), &message);
    if (status != 0) free(message.block);
    return give_integer(L, status);
}

static int send_to_self(lua_State* L) {
    skynet_context_send(context_of(L), skynet_strdup(text_at(L, 1)), strlen(text_at(L, 1)), 5, TEXT, 0);
    return 0;
}

static int is_remote(lua_State* L) {
    int harbor = -1;
    lua_pushboolean(L, skynet_isremote(context_of(L), integer_at(L, 1), &harbor));
    return 1 + give_integer(L, harbor);
}

// As a game's own netpack does, it reads a socket message and frees its block.
static int read_event(lua_State* L) {
    const Event* event = lua_touserdata(L, 1);
    const size_t size = integer_at(L, 2);
    lua_pushinteger(L, event->kind);
    lua_pushinteger(L, event->id);
    lua_pushinteger(L, event->number);
    if (event->block) {
        lua_pushlstring(L, event->block, event->number);
    } else {
        lua_pushlstring(L, (const char*)(event + 1), size - sizeof *event);
    }
    free(event->block);
    return 4;
}

static int grow_and_free(lua_State* L) {
    char* block = skynet_lalloc(strcpy(skynet_lalloc(NULL, 0, 3), "ab"), 3, 4096);
    lua_pushstring(L, strcat(block, "c"));
    lua_pushboolean(L, skynet_lalloc(block, 4096, 0) == NULL);
    return 2;
}

static int figures(lua_State* L) {
    dump_mem_lua(L);
    lua_pushinteger(L, malloc_current_memory());
    lua_pushinteger(L, malloc_used_memory());
    lua_pushinteger(L, skynet_context_total());
    return 4;
}

static Context* held;
static int grab(lua_State* L) { return lua_pushboolean(L, (held = skynet_handle_grab(integer_at(L, 1))) != NULL), 1; }
static int let_go(lua_State* L) { return (void)L, skynet_context_release(held), 0; }

static int handle(lua_State* L) { return give_integer(L, skynet_context_handle(context_of(L))); }
static int current(lua_State* L) { return give_integer(L, skynet_current_handle()); }
static int session(lua_State* L) { return give_integer(L, skynet_context_newsession(context_of(L))); }
static int command(lua_State* L) { return give_text(L, skynet_command(context_of(L), text_at(L, 1), text_at(L, 2))); }
static int query(lua_State* L) { return give_integer(L, skynet_queryname(context_of(L), text_at(L, 1))); }
static int find(lua_State* L) { return give_integer(L, skynet_handle_findname(text_at(L, 1))); }
static int get(lua_State* L) { return give_text(L, skynet_getenv(text_at(L, 1))); }
static int set(lua_State* L) { return skynet_setenv(text_at(L, 1), text_at(L, 2)), 0; }
static int now(lua_State* L) { return give_integer(L, skynet_now()); }
static int start_time(lua_State* L) { return give_integer(L, skynet_starttime()); }
static int thread_time(lua_State* L) { return give_integer(L, skynet_thread_time()); }
static int log_line(lua_State* L) { return skynet_error(context_of(L), "%s|%d", text_at(L, 1), 12), 0; }
static int show_memory(lua_State* L) { return skynet_debug_memory(text_at(L, 1)), 0; }
static int ask_jemalloc(lua_State* L) { return give_integer(L, mallctl_int64("stats.mapped", NULL)); }
static int share_string(lua_State* L) { return lua_sharestring(L, 1), 0; }
static int take_callback(lua_State* L) { return skynet_callback(context_of(L), NULL, NULL), 0; }

static int timeout(lua_State* L) {
    return give_integer(L, skynet_timeout(integer_at(L, 1), integer_at(L, 2), integer_at(L, 3)));
}

#define NAMED(function) \
    { #function, function }

int luaopen_direct(lua_State* L) {
    static const Function functions[] = {
        NAMED(send),          NAMED(push),         NAMED(send_to_self), NAMED(is_remote),     NAMED(read_event),
        NAMED(grow_and_free), NAMED(grab),         NAMED(let_go),       NAMED(handle),        NAMED(current),
        NAMED(session),       NAMED(command),      NAMED(query),        NAMED(find),          NAMED(get),
        NAMED(set),           NAMED(now),          NAMED(start_time),   NAMED(thread_time),   NAMED(log_line),
        NAMED(show_memory),   NAMED(ask_jemalloc), NAMED(share_string), NAMED(take_callback), NAMED(timeout),
        NAMED(figures),       {NULL, NULL}};
    lua_createtable(L, 0, 0);
    lua_getfield(L, REGISTRY, "skynet_context");
    luaL_setfuncs(L, functions, 1);
    return 1;
}
