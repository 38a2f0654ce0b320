#pragma once

#include <cstdint>
#include <lua.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace skyloom::shared {

/// The number of a table within its document.
enum class TableId : std::uint32_t { root = 0 };

/// A key or a value. Its text belongs to the document, or to the Lua stack from which it was read.
struct Item {
    enum class Kind : std::uint8_t { nil, boolean, integer, real, pointer, c_function, table, string, lua_function };

    /// Nil for a value that cannot be a key: a table, a function, a coroutine or a full userdata.
    static Item key_at(lua_State* L, int index);

    bool operator==(const Item&) const = default;
    TableId table() const { return static_cast<TableId>(bits); }

    Kind kind = Kind::nil;
    std::uint64_t bits = 0;
    /// A string's bytes, or a Lua function's bytecode.
    std::string_view text;
};

/// A Lua table and all that it holds, copied out of its VM. It never changes. Any thread.
class Document {
public:
    static constexpr int max_depth = 200;

    /// The first `length` entries have the keys 1 to `length`.
    struct Table {
        std::uint32_t length = 0;
        std::uint32_t entries = 0;
        /// Roughly the bytes that Lua needs for it and all below it. A table that contains itself has the maximum.
        std::uint32_t weight = UINT32_MAX;
        std::uint32_t first_cell = 0;
        std::uint32_t first_slot = 0;
        /// Where it was first found.
        TableId parent = TableId::root;
        std::uint32_t position_in_parent = 0;
    };

    /// Takes the table on top of the stack. It throws, an `Error` or `lua::Raised`, and never raises.
    explicit Document(lua_State* L);

    /// Throws if there is none.
    const Table& table(TableId id) const { return tables_.at(static_cast<std::size_t>(id)); }
    Item key(const Table& table, std::uint32_t position) const;
    Item value(const Table& table, std::uint32_t position) const;
    std::optional<std::uint32_t> find(const Table& table, const Item& key) const;

    /// Returns the table in `other` at the same path of keys as `id` here.
    std::optional<TableId> counterpart(TableId id, const Document& other) const;

private:
    class Builder;

    /// A stored item. If it has text, `bits` is the offset in `text_`.
    struct Cell {
        Item::Kind kind = Item::Kind::nil;
        std::uint32_t size = 0;
        std::uint64_t bits = 0;
    };

    Item item(const Cell& cell) const;
    void add_index(Table& table);

    std::vector<Table> tables_;
    /// For each table its array, and then alternating keys and values.
    std::vector<Cell> cells_;
    /// For each table with many keys, a hash index with linear probing. A slot holds an entry's position plus one.
    std::vector<std::uint32_t> slots_;
    std::string text_;
};

}  // namespace skyloom::shared
