#include "services/db/sqlite/cells.h"

#include <sqlite3.h>

#include <cmath>

namespace skyloom::db::sqlite {

namespace {

struct BindCell {
    sqlite3_stmt* statement;
    int index;

    // To SQLite a null pointer is NULL, not an empty string.
    static const char* start_of(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

    int operator()(std::monostate /*null*/) const { return sqlite3_bind_null(statement, index); }
    int operator()(std::int64_t value) const { return sqlite3_bind_int64(statement, index, value); }
    int operator()(Flag flag) const { return sqlite3_bind_int(statement, index, flag.value ? 1 : 0); }
    int operator()(double value) const {
        if (std::isnan(value)) throw Error("parameter {} is NaN, which SQLite would turn into NULL", index);
        return sqlite3_bind_double(statement, index, value);
    }
    int operator()(std::string_view text) const {
        return sqlite3_bind_text64(statement, index, start_of(text), text.size(), SQLITE_STATIC, SQLITE_UTF8);
    }
    int operator()(Blob blob) const {
        return sqlite3_bind_blob64(statement, index, start_of(blob.bytes), blob.bytes.size(), SQLITE_STATIC);
    }
};

}  // namespace

int bind_cell(sqlite3_stmt* statement, int index, const Cell& cell) {
    return std::visit(BindCell{statement, index}, cell);
}

Cell cell_of(sqlite3_stmt* statement, int column) {
    const int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_NULL) return {};
    if (type == SQLITE_INTEGER) return std::int64_t{sqlite3_column_int64(statement, column)};
    if (type == SQLITE_FLOAT) return sqlite3_column_double(statement, column);
    // As a blob, text would come in the file's encoding, which another program may have made UTF-16.
    const void* start =
        type == SQLITE_TEXT ? sqlite3_column_text(statement, column) : sqlite3_column_blob(statement, column);
    if (start == nullptr && sqlite3_errcode(sqlite3_db_handle(statement)) == SQLITE_NOMEM) throw std::bad_alloc();
    const std::string_view bytes(static_cast<const char*>(start),
                                 static_cast<std::size_t>(sqlite3_column_bytes(statement, column)));
    return type == SQLITE_TEXT ? Cell(bytes) : Cell(Blob{bytes});
}

}  // namespace skyloom::db::sqlite
