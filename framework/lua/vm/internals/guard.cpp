// Where every write to a guarded table arrives.
#include "framework/lua/vm/internals/journal.h"
#include "framework/lua/vm/internals/write_log.h"
// After the others.
#include "framework/lua/vm/internals/guarded_write.h"

void luai_guardedset(lua_State* L, Table* t, const TValue* key, const TValue* value) {
    if (skyloom::lua::is_logged(*t)) return skyloom::lua::WriteLog::write(L, *t, key, *value);
    if (!isshared(shown(t))) return skyloom::lua::Journal::write(L, *t, key, *value);
    if (key == nullptr) luaG_runerror(L, "cannot set the metatable of a shared table: change a copy");
    if (ttisstring(key)) luaG_runerror(L, "cannot set %s in a shared table: change a copy", getstr(tsvalue(key)));
    if (ttisinteger(key)) luaG_runerror(L, "cannot set [%I] in a shared table: change a copy", ivalue(key));
    luaG_runerror(L, "cannot set a key in a shared table: change a copy");
}
