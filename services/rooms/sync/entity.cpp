#include "services/rooms/sync/entity.h"

#include <charconv>
#include <cmath>

#include "framework/lua/binding/binding.h"
#include "framework/lua/binding/value_walk.h"
#include "services/wire/json.h"
#include "services/wire/lua_value.h"
#include "services/wire/same_value.h"
#include "services/wire/value.h"

namespace skyloom::rooms {

namespace {

/// An addition to Lua's types, so that `LUA_TNUMBER` can mean a float.
constexpr int integer_type = LUA_NUMTYPES;

using Digits = std::array<char, 24>;

std::string_view text_of(std::int64_t number, Digits& digits) {
    return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
}

std::string_view name_at(lua_State* L, int key, Digits& digits) {
    if (lua_type(L, key) == LUA_TSTRING) return lua::view(L, key);
    if (lua_isinteger(L, key) != 0) return text_of(lua_tointeger(L, key), digits);
    throw wire::ValueError("has a key that is neither a string nor an integer");
}

double rounded(double real, double scale) {
    const double steps = std::round(real * scale);
    // Adding 0 turns -0 into 0.
    return scale > 0 && std::isfinite(steps) ? steps / scale + 0.0 : real;
}

}  // namespace

void Entity::read(lua_State* L, int table, const FieldRules& rules, const Privacy& privacy, Version now) {
    // Once the order of the keys has changed: the old fields that have not been found again yet.
    std::multimap<std::string, Field, std::less<>> unmet;
    const auto set_aside_from = [&](std::size_t first) {
        for (std::size_t at = first; at < fields_.size(); ++at) {
            std::string name = fields_[at].name;
            unmet.emplace(std::move(name), std::move(fields_[at]));
        }
        fields_.resize(first);
    };

    std::size_t count = 0;
    std::int64_t owner = 0;
    Digits digits{};
    const int value = lua_gettop(L) + 2;
    for (lua_pushnil(L); lua_next(L, table) != 0; lua_pop(L, 1)) {
        const std::string_view name = name_at(L, value - 1, digits);
        if (stays_on_server(name) || (name == "id" && id_ != state_id)) continue;
        if (name == "owner" && lua_type(L, value) == LUA_TNUMBER) owner = lua_tointeger(L, value);
        try {
            if (count == fields_.size() || fields_[count].name != name) {
                set_aside_from(count);
                const auto old = unmet.find(name);
                fields_.push_back(old != unmet.end() ? std::move(unmet.extract(old).mapped())
                                                     : make_field(name, rules));
            }
            Field& field = fields_[count++];
            const int type = lua_isinteger(L, value) != 0 ? integer_type : lua_type(L, value);
            if (type == LUA_TTABLE) {
                update_table(field, L, table, value, privacy, now);
            } else if (update_scalar(field, L, value, type)) {
                field.common.changed_at = now;
                note_change(field.rule.is_private, false, now);
            }
        } catch (wire::ValueError& error) {
            error.prepend_key({.tag = wire::Tag::string, .string = name});
            throw;
        }
        if (fields_[count - 1].type == LUA_TTABLE) lua::check_key_remains(L, table, value - 1);
    }
    set_aside_from(count);
    for (const auto& gone : unmet) note_change(gone.second.rule.is_private, true, now);
    if (std::exchange(owner_, owner) != owner) owner_changed_at_ = now;
}

void Entity::forget(Version now) {
    fields_.clear();
    note_change(false, true, now);
}

Entity::Field Entity::make_field(std::string_view name, const FieldRules& rules) {
    Field field{.name = std::string(name)};
    if (const auto rule = rules.find(name); rule != rules.end()) field.rule = rule->second;
    std::string key;
    wire::ValueWriter(key).string(name);
    wire::write_json(key, field.common.json);
    field.common.json += ':';
    field.json_name_size = field.common.json.size();
    return field;
}

/// Returns whether the value has changed.
bool Entity::update_scalar(Field& field, lua_State* L, int value, int type) {
    const bool same_type = type == std::exchange(field.type, type);
    const auto keeps = [&](std::uint64_t bits) { return std::exchange(field.bits, bits) == bits && same_type; };
    std::string encoded;
    if (type == integer_type) {
        const lua_Integer integer = lua_tointeger(L, value);
        if (keeps(static_cast<std::uint64_t>(integer))) return false;
        wire::ValueWriter(encoded).integer(integer);
    } else if (type == LUA_TNUMBER) {
        const double real = rounded(lua_tonumber(L, value), field.rule.scale);
        if (keeps(std::bit_cast<std::uint64_t>(real))) return false;
        wire::ValueWriter(encoded).real(real);
    } else if (type == LUA_TBOOLEAN) {
        const bool truth = lua_toboolean(L, value) != 0;
        if (keeps(truth ? 1 : 0)) return false;
        wire::ValueWriter(encoded).tag(truth ? wire::Tag::yes : wire::Tag::no);
    } else {
        if (type == LUA_TSTRING) {
            if (same_type && field.common.bytes == lua::view(L, value)) return false;
            field.common.bytes = lua::view(L, value);
        }
        encoded = wire::value_at(L, value);
    }
    field.for_owner.reset();
    field.common.json.resize(field.json_name_size);
    wire::write_json(encoded, field.common.json);
    return true;
}

/// `table` is the entity's own.
void Entity::update_table(Field& field, lua_State* L, int table, int value, const Privacy& privacy, Version now) {
    const bool was_table = std::exchange(field.type, LUA_TTABLE) == LUA_TTABLE;
    const auto update = [&](Text& text, std::string encoded) {
        // A hidden field that comes or goes can change the order of the others.
        const bool changed = !was_table || !wire::same_value(text.bytes, encoded);
        text.bytes = std::move(encoded);
        if (!changed) return false;
        text.json.resize(field.json_name_size);
        wire::write_json(text.bytes, text.json);
        text.changed_at = now;
        return true;
    };

    PrivacyFilter from_others(L, privacy, PrivacyFilter::anybody, PrivacyFilter::Access::public_fields);
    std::string encoded = wire::filtered_value_at(L, value, from_others, field.common.bytes.size());
    const auto owner = from_others.has_omitted_private() ? privacy.positions->owner_of(table) : std::nullopt;
    if (owner && !field.for_owner) field.for_owner = std::make_unique<Text>(field.common);
    const bool changed = update(field.common, std::move(encoded));
    if (changed && !field.rule.is_private) note_change_of(forms_[0], false, now);

    bool changed_for_owner = changed;
    if (owner) {
        PrivacyFilter from_owner(L, privacy, *owner, PrivacyFilter::Access::private_fields);
        Text& text = *field.for_owner;
        changed_for_owner = update(text, wire::filtered_value_at(L, value, from_owner, text.bytes.size()));
    } else if (field.for_owner) {
        changed_for_owner = update(*field.for_owner, field.common.bytes);
    }
    if (changed_for_owner) note_change_of(forms_[1], false, now);
}

void Entity::note_change(bool is_private, bool reshaped, Version now) {
    if (!is_private) note_change_of(forms_[0], reshaped, now);
    note_change_of(forms_[1], reshaped, now);
}

void Entity::note_change_of(Form& form, bool reshaped, Version now) {
    form.changed_at = now;
    if (reshaped) form.reshaped_at = now;
    form.whole.clear();
    form.change.clear();
}

void Entity::write_whole(bool for_owner, std::string& text) {
    std::string& whole = forms_[for_owner].whole;
    if (whole.empty()) write_fields(for_owner, 0, whole);
    text += whole;
}

void Entity::write_change(bool for_owner, Version since, Version now, std::string& text) {
    if (since != now - 1) return write_fields(for_owner, since, text);
    std::string& change = forms_[for_owner].change;
    if (change.empty()) write_fields(for_owner, since, change);
    text += change;
}

void Entity::write_fields(bool for_owner, Version since, std::string& text) const {
    Digits digits{};
    text.append("\"").append(text_of(id_, digits)).append("\":{");
    const std::size_t start = text.size();
    for (const Field& field : fields_) {
        const Text& value = for_owner && field.for_owner ? *field.for_owner : field.common;
        if (value.changed_at <= since || (field.rule.is_private && !for_owner)) continue;
        if (text.size() > start) text += ',';
        text += value.json;
    }
    text += '}';
}

}  // namespace skyloom::rooms
