#pragma once

#include <boost/intrusive/list.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <functional>
#include <lua.hpp>
#include <memory>
#include <optional>
#include <vector>

struct Table;
struct TValue;
struct Udata;

namespace skyloom::lua {

/// Which keys of some watched tables have been written. It keeps no old values, so unlike a `Journal` it cannot undo,
/// and need not own its tables: they keep their identity, and may be held anywhere. It leaves out keys that start with
/// `_`. Nothing here raises, but the hook. That state's thread only.
class WriteLog {
    struct Watched;

public:
    /// One who follows a table, which is watched for as long as it has any. It must not outlive the log.
    class Reader : public boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
    public:
        Reader() = default;
        Reader(const Reader&) = delete;
        Reader& operator=(const Reader&) = delete;
        ~Reader() { detach(); }

        /// As `lua_topointer` gives it, or null.
        const void* table() const { return watched_ != nullptr ? watched_->table : nullptr; }
        void push_table(lua_State* L) const;
        /// Starts to load what a write to the table will need.
        void prefetch_table() const;
        void detach() noexcept;

    private:
        friend WriteLog;
        Watched* watched_ = nullptr;
    };

    /// The number of a write.
    using Note = std::uint32_t;
    /// Stands for any of a table's keys, and its metatable.
    static constexpr Note anything = UINT32_MAX;

    explicit WriteLog(lua_State* L);
    WriteLog(const WriteLog&) = delete;
    WriteLog& operator=(const WriteLog&) = delete;
    ~WriteLog();

    /// Has `reader` follow the table at `index`. Returns false, and detaches it, if the table can change unnoticed: if
    /// it is weak or a journal's.
    bool attach(lua_State* L, int index, Reader& reader);

    /// Visits the readers of the tables that have been written since the last call.
    void take_touched(const std::function<void(Reader&)>& visit);

    /// Visits each reader with the writes to its table. A key may come more than once.
    void open(lua_State* L, const std::function<void(Reader&, Note)>& visit);
    /// Between `open` and `close`.
    void push_key(lua_State* L, Note note) const;
    /// Drops the writes that `open` visited, and stops watching the tables that have no reader.
    void close(lua_State* L);
    bool empty() const { return size_ == 0; }

    /// For the hook: notes a write to one of its tables, and does it. With no key, it only notes the metatable.
    static void write(lua_State* L, Table& table, const TValue* key, const TValue& value);

private:
    struct Watched {
        WriteLog* log;
        Table* table;
        /// Its place in the list that keeps the tables alive.
        std::uint32_t anchor;
        /// For a view: that of the frozen table which it showed at the last `open`.
        std::optional<std::uint32_t> shown_anchor;
        /// Since the last `open`.
        std::size_t notes = 0;
        bool is_touched = false;
        bool is_unread = false;
        Watched* next_touched = nullptr;
        Watched* next_unread = nullptr;
        boost::intrusive::list<Reader, boost::intrusive::constant_time_size<false>> readers;
    };

    Watched* find(const Table& table);
    std::uint32_t anchor(lua_State* L, Table& table);
    void free_anchor(std::uint32_t anchor);
    Watched& watch(lua_State* L, Table& table);
    void release(lua_State* L, Watched& watched);
    void note(lua_State* L, Table& table, const TValue& key);

    /// The tables' owner. It points back here.
    Udata* owner_ = nullptr;
    Table* anchors_ = nullptr;
    /// A table and a key for each write.
    Table* entries_ = nullptr;
    std::size_t size_ = 0;
    std::size_t opened_ = 0;
    boost::unordered_flat_map<const Table*, std::unique_ptr<Watched>> watched_;
    /// An update turns a view to another table with no write.
    std::vector<Watched*> views_;
    std::vector<std::uint32_t> free_anchors_;
    /// Writes to one table tend to come together.
    Watched* last_found_ = nullptr;
    Watched* touched_ = nullptr;
    Watched* unread_ = nullptr;
};

}  // namespace skyloom::lua
