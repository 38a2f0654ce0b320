#pragma once

#include <array>
#include <lua.hpp>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "services/rooms/sync/grid.h"
#include "services/rooms/sync/privacy_filter.h"

namespace skyloom::rooms {

/// Counts a world's syncs, from 1.
using Version = std::int64_t;

/// How the fields of one name go to clients.
struct FieldRule {
    bool is_private = false;
    /// A float is rounded to a multiple of 1 / scale, unless this is 0.
    double scale = 0;

    bool operator==(const FieldRule&) const = default;
};

using FieldRules = std::map<std::string, FieldRule, std::less<>>;

/// What a Lua table held at the last sync, and when each part of it changed. Each piece of JSON is made once, however
/// many clients get it. One thread.
class Entity {
public:
    /// The id of the room's own state.
    static constexpr std::int64_t state_id = 0;

    explicit Entity(std::int64_t id) : id_(id) {}

    std::int64_t id() const { return id_; }
    /// A player's id, or 0.
    std::int64_t owner() const { return owner_; }

    /// Compares the table at the absolute index `table` with the last reading. It never raises, and throws a
    /// `ValueError` for a field that JSON cannot hold.
    void read(lua_State* L, int table, const FieldRules& rules, const Privacy& privacy, Version now);
    /// Makes the next reading start afresh.
    void forget(Version now);

    /// Whether a client that had it at `since` needs anything. If it has also been `reshaped`, it needs the whole.
    bool changed(bool for_owner, Version since) const { return forms_[for_owner].changed_at > since; }
    bool reshaped(bool for_owner, Version since) const { return forms_[for_owner].reshaped_at > since; }
    bool changed_owner(Version since) const { return owner_changed_at_ > since; }

    /// Both append a member of a JSON object, such as `"7":{"x":1}`.
    void write_whole(bool for_owner, std::string& text);
    void write_change(bool for_owner, Version since, Version now, std::string& text);

    GridSlot grid_slot;

private:
    /// A field's value as some clients get it.
    struct Text {
        /// The text of a string, or the encoded value of a table.
        std::string bytes;
        /// Such as `"x":1`.
        std::string json;
        Version changed_at = 0;
    };

    struct Field {
        std::string name;
        FieldRule rule;
        int type = LUA_TNIL;
        /// The value of a boolean or a number.
        std::uint64_t bits = 0;
        std::size_t json_name_size = 0;
        Text common;
        /// What the owner gets instead, if this is a table that has contained a private field.
        std::unique_ptr<Text> for_owner;
    };

    /// The entity as its owner sees it, or as the others do.
    struct Form {
        Version changed_at = 0;
        /// A change only sets fields, so it cannot say that one has gone.
        Version reshaped_at = 0;
        /// Empty until it is asked for.
        std::string whole;
        /// The change at `changed_at`; also empty until it is asked for.
        std::string change;
    };

    static Field make_field(std::string_view name, const FieldRules& rules);
    static bool update_scalar(Field& field, lua_State* L, int value, int type);
    void update_table(Field& field, lua_State* L, int table, int value, const Privacy& privacy, Version now);
    void note_change(bool is_private, bool reshaped, Version now);
    static void note_change_of(Form& form, bool reshaped, Version now);
    void write_fields(bool for_owner, Version since, std::string& text) const;

    std::int64_t id_;
    std::int64_t owner_ = 0;
    Version owner_changed_at_ = 0;
    /// Indexed by `for_owner`.
    std::array<Form, 2> forms_;
    /// In the order of `next`, which holds until the table gains a key.
    std::vector<Field> fields_;
};

}  // namespace skyloom::rooms
