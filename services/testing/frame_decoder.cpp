#include "services/testing/frame_decoder.h"

#include <boost/json.hpp>
#include <cmath>
#include <unordered_map>
#include <vector>

#include "services/testing/bit_reader.h"
#include "services/wire/frame_head.h"
#include "services/wire/value.h"

namespace skyloom::testing {

namespace json = boost::json;
using wire::FrameTag;

class FrameDecoder::State {
public:
    std::int64_t read(std::string_view bytes) {
        const bool had_frame = std::exchange(has_frame_, false);
        in_ = BitReader(bytes);
        read_number();
        room_.reset();
        if (in_.flag()) begin_snapshot();
        expect(room_ || had_frame, "no snapshot came before it");
        is_partial_ = in_.flag();
        for (std::int64_t* total : {&tick_, &input_}) {
            expect(!__builtin_add_overflow(*total, in_.integer(), total) && *total >= 0,
                   "a tick or an input is out of range");
        }
        for (std::size_t left = in_.length(); left > 0; --left) read_name();
        read_list(gone_, [&](std::int64_t id) { expect(entities_.erase(id) > 0, "an unknown entity has gone"); });
        read_list(whole_, [&](std::int64_t id) { read_whole(entities_[id] = {}); });
        read_list(change_, [&](std::int64_t id) {
            const auto found = entities_.find(id);
            expect(found != entities_.end(), "an unknown entity has changed");
            read_change(found->second);
        });
        expect(in_.bits_left() < 8 && in_.bits(in_.bits_left()) == 0, "it goes on after its end");
        has_frame_ = true;
        return number_;
    }

    std::string to_json() const {
        if (!has_frame_) throw Error("there is no state frame");
        json::object data{{"frame", number_}, {"tick", tick_}};
        if (room_) data["room"] = *room_;
        if (input_ != 0) data["input"] = input_;
        if (is_partial_) data["partial"] = true;
        const auto add = [&](std::int64_t id, bool is_whole) {
            json::value& part = data[is_whole ? "whole" : "change"];
            (part.is_null() ? part.emplace_object() : part.as_object())[std::to_string(id)] =
                entities_.at(id).to_json(is_whole);
        };
        for (const std::int64_t id : whole_) add(id, true);
        for (const std::int64_t id : change_) add(id, entities_.at(id).has_lost_field());
        if (!gone_.empty()) data["gone"] = json::array(gone_.begin(), gone_.end());
        return json::serialize(json::object{{"push", "sys.state"}, {"data", std::move(data)}});
    }

private:
    struct Tracked {
        std::string name;
        double scale;
        std::int64_t steps;
        std::int64_t slope = 0;
        bool has_changed = false;
    };

    struct Mirrored {
        std::vector<Tracked> tracked;
        json::object fields;
        /// Those of `fields` that its last change named.
        std::vector<std::string> changed;

        bool has_lost_field() const {
            return std::ranges::any_of(changed, [&](const std::string& name) { return !fields.contains(name); });
        }

        json::object to_json(bool is_whole) const {
            json::object all = is_whole ? fields : json::object();
            for (const std::string& name : changed) {
                if (!is_whole) all[name] = fields.at(name);
            }
            for (const Tracked& each : tracked) {
                if (is_whole || each.has_changed) all[each.name] = static_cast<double>(each.steps) / each.scale;
            }
            return all;
        }
    };

    static void expect(bool holds, const char* fault) { BitReader::expect(holds, fault); }

    static void check_range(const Tracked& field) {
        const auto is_within = [](std::int64_t value, std::int64_t most) { return value >= -most && value <= most; };
        expect(is_within(field.steps, wire::max_steps) && is_within(field.slope, 2 * wire::max_steps),
               "a tracked field is out of range");
    }

    void read_number() {
        expect(in_.bits(8) == wire::FrameHead::binary_mark, "it has another format");
        number_ = 0;
        for (unsigned shift = 0, has_more = 1; has_more != 0; shift += 7) {
            expect(shift < 8 * 7, "its number is too long");
            has_more = in_.bits(1);
            number_ |= static_cast<std::int64_t>(in_.bits(7) << shift);
        }
    }

    void begin_snapshot() {
        boost::system::error_code error;
        room_ = json::parse(in_.text(), error);
        expect(room_->is_object(), "its room is no object");
        tick_ = input_ = 0;
        names_.clear();
        entities_.clear();
    }

    void read_name() {
        const std::int64_t index = in_.count();
        expect(index >= wire::first_name && static_cast<std::size_t>(index) < wire::name_limit,
               "a name's index is out of range");
        names_[index] = in_.text();
    }

    template <typename Read>
    void read_list(std::vector<std::int64_t>& ids, Read read_one) {
        ids.clear();
        for (std::size_t left = in_.length(); left > 0; --left) {
            ids.push_back((ids.empty() ? 0 : ids.back() + 1) + in_.count());
            expect(ids.back() < std::int64_t{1} << 53, "an id is out of range");
            read_one(ids.back());
        }
    }

    std::string read_key() {
        const std::int64_t code = in_.count();
        if (code == wire::integer_key) return std::to_string(in_.integer());
        expect(code == wire::text_key || names_.contains(code), "a name is unknown");
        std::string key = code == wire::text_key ? in_.text() : names_[code];
        expect(!key.starts_with('_'), "a key starts with _");
        return key;
    }

    void read_whole(Mirrored& entity) {
        for (std::size_t left = in_.length(); left > 0; --left) {
            std::string name = read_key();
            const auto decimals = static_cast<std::size_t>(in_.count());
            expect(decimals < wire::powers_of_ten.size(), "a field has too many decimals");
            entity.tracked.push_back({std::move(name), wire::powers_of_ten[decimals], in_.integer()});
            check_range(entity.tracked.back());
        }
        while (in_.flag()) read_entry(entity.fields, false, 0);
    }

    void read_change(Mirrored& entity) {
        const std::int64_t skipped = in_.count();
        expect(static_cast<std::size_t>(skipped) <= wire::max_skipped, "a change skips too many");
        for (Tracked& field : entity.tracked) {
            field.has_changed = in_.flag();
            if (!field.has_changed) continue;
            const std::int64_t error = in_.delta();
            field.steps += field.slope * (skipped + 1) + error;
            field.slope += skipped == 0 ? error : in_.delta();
            check_range(field);
        }
        entity.changed.clear();
        while (in_.flag()) entity.changed.push_back(read_entry(entity.fields, true, 0));
    }

    /// Returns its key.
    std::string read_entry(json::object& object, bool is_edit, int depth) {
        std::string key = read_key();
        if (!read_value(object[key], is_edit, depth)) object.erase(key);
        return key;
    }

    /// Returns false if the value is removed.
    bool read_value(json::value& value, bool is_edit, int depth) {
        const auto tag = static_cast<FrameTag>(in_.bits(wire::frame_tag_bits));
        expect(tag <= (is_edit ? FrameTag::edited_array : FrameTag::object), "a value has an unknown type");
        expect(depth <= wire::max_value_depth, "a value is nested too deep");
        switch (tag) {
            case FrameTag::no:
            case FrameTag::yes: value = tag == FrameTag::yes; break;
            case FrameTag::integer: value = in_.integer(); break;
            case FrameTag::real:
                value = std::bit_cast<double>(in_.bits(64));
                expect(std::isfinite(value.as_double()), "a float is not finite");
                break;
            case FrameTag::text: value = in_.text(); break;
            case FrameTag::array:
                value.emplace_array();
                for (std::size_t left = in_.length(); left > 0; --left) {
                    read_value(value.as_array().emplace_back(nullptr), false, depth + 1);
                }
                break;
            case FrameTag::object: value.emplace_object(); [[fallthrough]];
            case FrameTag::edited_object:
                expect(value.is_object(), "what is edited is no object");
                while (in_.flag()) read_entry(value.as_object(), tag == FrameTag::edited_object, depth + 1);
                break;
            case FrameTag::edited_array:
                expect(value.is_array(), "what is edited is no array");
                edit_array(value.as_array(), depth + 1);
                break;
            case FrameTag::removed: return false;
        }
        return true;
    }

    void edit_array(json::array& array, int depth) {
        const auto length = static_cast<std::size_t>(in_.count());
        if (length < array.size()) array.resize(length);
        for (std::size_t least = 0; in_.flag();) {
            const auto index = static_cast<std::size_t>(in_.count());
            expect(index >= least && index < length && index <= array.size(), "an index is out of place");
            if (index == array.size()) array.emplace_back(nullptr);
            expect(read_value(array[index], true, depth), "an item is removed");
            least = index + 1;
        }
        expect(array.size() == length, "an array lacks an item");
    }

    BitReader in_{{}};
    std::unordered_map<std::int64_t, std::string> names_;
    std::unordered_map<std::int64_t, Mirrored> entities_;

    // Of the last frame.
    bool has_frame_ = false;
    bool is_partial_ = false;
    std::int64_t number_ = 0;
    std::int64_t tick_ = 0;
    std::int64_t input_ = 0;
    std::optional<json::value> room_;
    std::vector<std::int64_t> gone_;
    std::vector<std::int64_t> whole_;
    std::vector<std::int64_t> change_;
};

FrameDecoder::FrameDecoder() : state_(std::make_unique<State>()) {}

FrameDecoder::~FrameDecoder() = default;

std::int64_t FrameDecoder::read(std::string_view frame) { return state_->read(frame); }

std::string FrameDecoder::json() const { return state_->to_json(); }

}  // namespace skyloom::testing
