// Binds `MysqlSession` to Lua, with results in the shapes of Skynet's driver.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <vector>

#include "framework/core/text/error.h"
#include "framework/lua/binding/userdata.h"
#include "services/skynet/drivers/modules.h"
#include "services/skynet/drivers/mysql_session.h"

namespace skyloom::drivers {

namespace {

using Session = lua::Userdata<MysqlSession>;
using Id = MysqlSession::StatementId;
using Fields = std::span<const MYSQL_FIELD>;
using Text = std::string_view;

union Number {
    long long integer;
    double real;
    float single;
    char flag;
};

/// Where the library puts one column of a prepared statement's row.
struct Cell {
    Number number{};
    /// For a value that is short enough, with a zero byte after it. A number in decimal always is.
    std::array<char, 128> text{};
    unsigned long size = 0;
    my_bool is_null = 0;
};

// The functions that push can raise.

bool is_integer(enum_field_types type) {
    return type == MYSQL_TYPE_TINY || type == MYSQL_TYPE_SHORT || type == MYSQL_TYPE_INT24 || type == MYSQL_TYPE_LONG ||
           type == MYSQL_TYPE_LONGLONG || type == MYSQL_TYPE_YEAR;
}

/// A value that Lua cannot hold is pushed as its digits.
void push_unsigned(lua_State* L, unsigned long long value) {
    if (value <= LUA_MAXINTEGER) return lua_pushinteger(L, static_cast<lua_Integer>(value));
    std::array<char, 20> buffer{};
    lua::push(L, Text(buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr));
}

/// A decimal with a point, without its sign and the zeros at both ends.
Text significant_part(Text decimal) {
    decimal.remove_prefix(decimal.find_first_not_of("-0"));
    return decimal.substr(0, decimal.find_last_not_of('0') + 1);
}

/// Whether the shortest text for `value` is the same number as `decimal`, which has a point.
bool keeps_digits(double value, Text decimal) {
    std::array<char, 128> buffer{};
    char* end = std::to_chars(buffer.data(), &buffer.back(), value, std::chars_format::fixed).ptr;
    if (std::find(buffer.data(), end, '.') == end) *end++ = '.';
    return significant_part({buffer.data(), end}) == significant_part(decimal);
}

/// Pushes a number if one keeps all the digits, and else the text, which has a zero byte after it.
void push_text(lua_State* L, enum_field_types type, Text text) {
    const bool is_exact = is_integer(type) || type == MYSQL_TYPE_NEWDECIMAL;
    const bool is_number = is_exact || type == MYSQL_TYPE_FLOAT || type == MYSQL_TYPE_DOUBLE;
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
    if (is_number && lua_stringtonumber(L, text.data()) != 0) {
        if (!is_exact || lua_isinteger(L, -1) != 0) return;
        if (text.find('.') != Text::npos && keeps_digits(lua_tonumber(L, -1), text)) return;
        lua_pop(L, 1);
    }
    lua::push(L, text);
}

/// Pushes a list of rows. `next_row()` moves to each, and `push_value(column)` pushes one of its values.
template <typename NextRow, typename PushValue>
void push_rows(lua_State* L, Fields fields, std::uint64_t count, bool compact, NextRow next_row, PushValue push_value) {
    const int width = static_cast<int>(fields.size());
    luaL_checkstack(L, width + LUA_MINSTACK, "a row has too many columns");
    const int first_key = lua_gettop(L) + 1;
    for (lua_Integer position = 0; const MYSQL_FIELD& field : fields) {
        compact ? lua::push(L, ++position) : lua::push(L, Text(field.name));
    }
    lua_createtable(L, static_cast<int>(count), 0);
    for (lua_Integer row = 1; next_row(); ++row) {
        lua_createtable(L, compact ? width : 0, compact ? 0 : width);
        for (int column = 0; column < width; ++column) {
            lua_pushvalue(L, first_key + column);
            push_value(static_cast<std::size_t>(column));
            lua_rawset(L, -3);
        }
        lua_rawseti(L, -2, row);
    }
    lua_replace(L, first_key);
    lua_settop(L, first_key);
}

void push_query_rows(lua_State* L, MYSQL_RES* rows, bool compact) {
    const Fields fields(mysql_fetch_fields(rows), mysql_num_fields(rows));
    MYSQL_ROW row = nullptr;
    const unsigned long* sizes = nullptr;
    const auto next_row = [&] {
        row = mysql_fetch_row(rows);
        sizes = mysql_fetch_lengths(rows);
        return row != nullptr;
    };
    push_rows(L, fields, mysql_num_rows(rows), compact, next_row, [&](std::size_t column) {
        row[column] == nullptr ? lua_pushnil(L) : push_text(L, fields[column].type, {row[column], sizes[column]});
    });
}

MYSQL_BIND bind_cell(const MYSQL_FIELD& field, Cell& cell) {
    MYSQL_BIND bind{.length = &cell.size, .is_null = &cell.is_null, .buffer = &cell.number, .buffer_type = field.type};
    if (is_integer(field.type)) {
        bind.buffer_type = MYSQL_TYPE_LONGLONG;
        bind.is_unsigned = (field.flags & UNSIGNED_FLAG) != 0 ? 1 : 0;
    } else if (field.type != MYSQL_TYPE_FLOAT && field.type != MYSQL_TYPE_DOUBLE) {
        bind.buffer_type = MYSQL_TYPE_STRING;
        bind.buffer = cell.text.data();
        bind.buffer_length = cell.text.size();
    }
    return bind;
}

void push_cell(lua_State* L, MYSQL_STMT* statement, unsigned column, const MYSQL_FIELD& field, const Cell& cell) {
    const enum_field_types type = field.type;
    if (cell.is_null != 0) return lua_pushnil(L);
    if (is_integer(type) && (field.flags & UNSIGNED_FLAG) != 0) {
        return push_unsigned(L, static_cast<unsigned long long>(cell.number.integer));
    }
    if (is_integer(type)) return lua_pushinteger(L, cell.number.integer);
    if (type == MYSQL_TYPE_FLOAT) return lua_pushnumber(L, cell.number.single);
    if (type == MYSQL_TYPE_DOUBLE) return lua_pushnumber(L, cell.number.real);
    if (cell.size < cell.text.size()) return push_text(L, type, {cell.text.data(), cell.size});
    luaL_Buffer whole;
    MYSQL_BIND bind{.buffer = luaL_buffinitsize(L, &whole, cell.size),
                    .buffer_length = cell.size,
                    .buffer_type = MYSQL_TYPE_STRING};
    if (mysql_stmt_fetch_column(statement, &bind, column, 0) != 0) luaL_error(L, "%s", mysql_stmt_error(statement));
    luaL_pushresultsize(&whole, cell.size);
}

void push_statement_rows(lua_State* L, MYSQL_STMT* statement, bool compact) {
    const Fields fields(mariadb_stmt_fetch_fields(statement), mysql_stmt_field_count(statement));
    std::vector<Cell> cells(fields.size());
    std::vector<MYSQL_BIND> binds(fields.size());
    std::ranges::transform(fields, cells, binds.begin(), bind_cell);
    if (mysql_stmt_bind_result(statement, binds.data()) != 0) throw Error("{}", mysql_stmt_error(statement));
    const auto next_row = [&] {
        const int status = mysql_stmt_fetch(statement);
        if (status == 1) luaL_error(L, "%s", mysql_stmt_error(statement));
        return status != MYSQL_NO_DATA;
    };
    lua::protect(L, [&] {
        push_rows(L, fields, mysql_stmt_num_rows(statement), compact, next_row, [&](std::size_t column) {
            push_cell(L, statement, static_cast<unsigned>(column), fields[column], cells[column]);
        });
    });
}

void push_done(lua_State* L, MYSQL* mysql) {
    lua_createtable(L, 0, 4);
    lua::set_field(L, "affected_rows", mysql_affected_rows(mysql));
    push_unsigned(L, mysql_insert_id(mysql));
    lua_setfield(L, -2, "insert_id");
    lua::set_field(L, "server_status", mysql->server_status & ~unsigned{SERVER_SESSION_STATE_CHANGED});
    lua::set_field(L, "warning_count", mysql_warning_count(mysql));
    if (const char* message = mysql_info(mysql); message != nullptr && *message != 0)
        lua::set_field(L, "message", Text(message));
}

void push_failure(lua_State* L, MYSQL* mysql) {
    lua_createtable(L, 0, 4);
    lua::set_field(L, "badresult", true);
    lua::set_field(L, "err", Text(mysql_error(mysql)));
    lua::set_field(L, "errno", mysql_errno(mysql));
    lua::set_field(L, "sqlstate", Text(mysql_sqlstate(mysql)));
}

void push_statement(lua_State* L, MYSQL_STMT* statement) {
    const Fields fields(mariadb_stmt_fetch_fields(statement), mysql_stmt_field_count(statement));
    lua_createtable(L, 0, 6);
    lua::set_field(L, "prepare_id", statement->stmt_id);
    lua::set_field(L, "field_count", fields.size());
    lua::set_field(L, "param_count", mysql_stmt_param_count(statement));
    lua::set_field(L, "warning_count", mysql_stmt_warning_count(statement));
    lua_createtable(L, static_cast<int>(fields.size()), 0);
    for (lua_Integer position = 0; const MYSQL_FIELD& field : fields) {
        lua_createtable(L, 0, 3);
        lua::set_field(L, "name", Text(field.name));
        lua::set_field(L, "type", field.type);
        if ((field.flags & UNSIGNED_FLAG) == 0) lua::set_field(L, "is_signed", true);
        lua_rawseti(L, -2, ++position);
    }
    lua_setfield(L, -2, "fields");
}

lua::Pushed read_result(lua_State* L, Session session, bool compact, std::optional<Text> bytes) {
    using Kind = MysqlSession::Result::Kind;
    const MysqlSession::Result result = session->read(bytes.value_or(""));
    switch (result.kind) {
        case Kind::none_yet: return {0};
        case Kind::failure: push_failure(L, session->handle()); break;
        case Kind::done: push_done(L, session->handle()); break;
        case Kind::rows: push_query_rows(L, result.rows, compact); break;
        case Kind::statement_rows: push_statement_rows(L, result.statement, compact); break;
        case Kind::statement: push_statement(L, result.statement); break;
    }
    session->free_rows();
    lua::push(L, session->has_more());
    lua::push(L, (session->handle()->server_status & SERVER_STATUS_IN_TRANS) != 0);
    return {3};
}

/// A float with a whole value goes as an integer, as it does from Skynet: `LIMIT ?` takes nothing else.
MYSQL_BIND bind_parameter(lua_State* L, int index, int position, Number& number) {
    switch (lua_type(L, index)) {
        case LUA_TNIL: return {.buffer_type = MYSQL_TYPE_NULL};
        case LUA_TBOOLEAN:
            number.flag = static_cast<char>(lua_toboolean(L, index));
            return {.buffer = &number, .buffer_type = MYSQL_TYPE_TINY};
        case LUA_TNUMBER: {
            int is_whole = 0;
            number.integer = lua_tointegerx(L, index, &is_whole);
            if (is_whole == 0) number.real = lua_tonumber(L, index);
            if (is_whole == 0 && !std::isfinite(number.real)) {
                throw Error("parameter {} of the statement is {}, which MySQL cannot hold", position, number.real);
            }
            return {.buffer = &number, .buffer_type = is_whole != 0 ? MYSQL_TYPE_LONGLONG : MYSQL_TYPE_DOUBLE};
        }
        case LUA_TSTRING: {
            const Text text = lua::view(L, index);
            return {.buffer = const_cast<char*>(text.data()),
                    .buffer_length = text.size(),
                    .buffer_type = MYSQL_TYPE_STRING};
        }
        default:
            throw Error("parameter {} of the statement is a {}: give a string, number, boolean or nil", position,
                        luaL_typename(L, index));
    }
}

Text execute(lua_State* L, Session session, Id id) {
    constexpr int first = 3;
    std::vector<Number> numbers(static_cast<std::size_t>(lua_gettop(L) - first + 1));
    std::vector<MYSQL_BIND> binds;
    binds.reserve(numbers.size());
    for (int position = 0; Number & number : numbers) {
        binds.push_back(bind_parameter(L, first + position, position + 1, number));
        ++position;
    }
    return session->execute(id, binds);
}

lua::Pushed make_session(lua_State* L, Text host, std::uint16_t port, Text user, Text password, Text database,
                         Text charset) {
    // The library would take it for the default port.
    if (port == 0) throw Error("there is no port 0");
    Session::push(L, [&] {
        using std::string;
        return MysqlSession({string(host), port, string(user), string(password), string(database), string(charset)});
    });
    return {1};
}

std::optional<std::tuple<int, Text>> log_in(Session session) {
    if (!session->log_in()) return std::nullopt;
    return std::tuple(mysql_get_socket(session->handle()), Text(mysql_get_server_info(session->handle())));
}

void close_socket(Session session) { session->close_socket(); }
Text query(Session session, Text sql) { return session->query(sql); }
Text ping(Session session) { return session->ping(); }
Text prepare(Session session, Text sql) { return session->prepare(sql); }
Text reset_statement(Session session, Id id) { return session->reset_statement(id); }
Text close_statement(Session session, Id id) { return session->close_statement(id); }

constexpr auto functions = std::to_array<luaL_Reg>({
    {"session", lua::bind<make_session>},
    {"log_in", lua::bind<log_in>},
    {"close_socket", lua::bind<close_socket>},
    {"query", lua::bind<query>},
    {"ping", lua::bind<ping>},
    {"prepare", lua::bind<prepare>},
    {"execute", lua::bind<execute>},
    {"reset_statement", lua::bind<reset_statement>},
    {"close_statement", lua::bind<close_statement>},
    {"read", lua::bind<read_result>},
});

}  // namespace

std::span<const luaL_Reg> mysql_functions() { return functions; }

}  // namespace skyloom::drivers
