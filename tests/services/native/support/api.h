// What the tests' C modules use of Skynet's and Lua's binary interfaces.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct skynet_context Context;

enum { TEXT = 0, RESPONSE = 1, CLIENT = 3, SYSTEM = 4, SOCKET = 6, GIVES_BLOCK = 0x10000, WANTS_SESSION = 0x20000 };
enum { DATA = 1, DATAGRAM = 6 };
enum { GIVEN = 0, LENT = 2 };

typedef struct {
    uint32_t source;
    int session;
    void* block;
    size_t type_and_size;
} Message;

typedef struct {
    int kind, id, number;
    char* block;
} Event;

typedef struct {
    int id, kind;
    const void* bytes;
    size_t size;
} Buffer;

typedef struct Info {
    int id, kind;
    uint64_t owner, bytes_read, bytes_written, read_at, written_at;
    int64_t unsent;
    uint8_t is_reading, is_writing;
    char address[128];
    struct Info* next;
} Info;

void skynet_callback(Context*, void*, int (*)(Context*, void*, int, int, uint32_t, const void*, size_t));
const char* skynet_command(Context*, const char*, const char*);
void skynet_error(Context*, const char*, ...);
int skynet_send(Context*, uint32_t, uint32_t, int, int, void*, size_t);
int skynet_sendname(Context*, uint32_t, const char*, int, int, void*, size_t);
int skynet_isremote(Context*, uint32_t, int*);
uint32_t skynet_queryname(Context*, const char*);
uint32_t skynet_current_handle(void);
uint64_t skynet_now(void);
void skynet_debug_memory(const char*);
char* skynet_strdup(const char*);
void* skynet_lalloc(void*, size_t, size_t);

uint32_t skynet_context_handle(Context*);
int skynet_context_push(uint32_t, Message*);
void skynet_context_send(Context*, void*, size_t, uint32_t, int, int);
int skynet_context_newsession(Context*);
Context* skynet_context_release(Context*);
Context* skynet_handle_grab(uint32_t);
uint32_t skynet_handle_findname(const char*);
const char* skynet_getenv(const char*);
void skynet_setenv(const char*, const char*);
int skynet_timeout(uint32_t, int, int);
uint32_t skynet_starttime(void);
uint64_t skynet_thread_time(void);
int skynet_context_total(void);
size_t malloc_used_memory(void);
size_t malloc_current_memory(void);
size_t mallctl_int64(const char*, size_t*);

int skynet_socket_listen(Context*, const char*, int, int);
int skynet_socket_connect(Context*, const char*, int);
int skynet_socket_bind(Context*, int);
void skynet_socket_start(Context*, int);
void skynet_socket_pause(Context*, int);
void skynet_socket_close(Context*, int);
void skynet_socket_shutdown(Context*, int);
void skynet_socket_nodelay(Context*, int);
int skynet_socket_sendbuffer(Context*, Buffer*);
int skynet_socket_sendbuffer_lowpriority(Context*, Buffer*);
int skynet_socket_udp(Context*, const char*, int);
int skynet_socket_udp_listen(Context*, const char*, int);
int skynet_socket_udp_dial(Context*, const char*, int);
int skynet_socket_udp_connect(Context*, int, const char*, int);
int skynet_socket_udp_sendbuffer(Context*, const char*, Buffer*);
const char* skynet_socket_udp_address(const Event*, int*);
Info* skynet_socket_info(void);
void socket_info_release(Info*);

typedef struct lua_State lua_State;
typedef struct {
    const char* name;
    int (*function)(lua_State*);
} Function;

enum { REGISTRY = -1001000 };

void lua_createtable(lua_State*, int, int);
int lua_getfield(lua_State*, int, const char*);
void lua_pushboolean(lua_State*, int);
void lua_pushinteger(lua_State*, long long);
const char* lua_pushlstring(lua_State*, const char*, size_t);
const char* lua_pushstring(lua_State*, const char*);
void* lua_touserdata(lua_State*, int);
long long luaL_optinteger(lua_State*, int, long long);
const char* luaL_optlstring(lua_State*, int, const char*, size_t*);
void luaL_setfuncs(lua_State*, const Function*, int);
int dump_mem_lua(lua_State*);
void lua_sharestring(lua_State*, int);
