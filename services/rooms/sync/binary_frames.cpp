#include <unordered_map>

#include "services/rooms/sync/entity.h"

namespace skyloom::rooms {

namespace {

using wire::FrameTag;

/// The names that a room's frames refer to by index. Other keys are spelled out each time.
class Names {
public:
    /// `key` is in the bytes of value.h.
    std::optional<std::uint16_t> index_of(const std::string& key, bool is_nested) {
        if (const auto found = indexes_.find(key); found != indexes_.end()) return found->second;
        if (key.size() > longest || keys_.size() >= (is_nested ? limit_for_nested : wire::name_limit)) {
            return std::nullopt;
        }
        const auto& [kept, index] = *indexes_.emplace(key, static_cast<std::uint16_t>(keys_.size())).first;
        keys_.push_back(&kept);
        return index;
    }

    std::size_t size() const { return keys_.size(); }
    std::string_view operator[](std::size_t index) const { return wire::ValueReader(*keys_[index]).next().string; }

private:
    static constexpr std::size_t longest = 64;
    /// The keys of a nested table may be data, such as players' names, which must leave room for fields.
    static constexpr std::size_t limit_for_nested = 1024;

    std::unordered_map<std::string, std::uint16_t> indexes_;
    std::vector<const std::string*> keys_ = std::vector<const std::string*>(wire::first_name);
};

/// Writes the fields of one entity.
class PieceWriter {
public:
    using Field = TableCopy::Field;

    PieceWriter(Names& names, Form form, Piece& piece) : names_(names), form_(form), piece_(piece), out_(piece.bits) {}

    void write_whole(const Entity& entity) {
        const auto is_shown = [&](const TrackedField& each) { return each.field().is_in(form_); };
        out_.count(std::ranges::count_if(entity.tracked(), is_shown));
        for (const TrackedField& each : entity.tracked()) {
            if (!is_shown(each)) continue;
            write_key(each.field(), Place::entity);
            out_.count(each.field().decimals);
            out_.integer(each.motion().steps);
        }
        write_entries(entity, Place::entity);
    }

    bool write_change(const Entity& entity, Version since, Version whole_at) {
        if (!entity.has_same_tracked(form_, since)) return false;
        std::size_t most = 1;
        for (const TrackedField& each : entity.tracked()) {
            if (each.field().is_in(form_)) most = std::max(most, each.changes_since(since));
        }
        if (most - 1 > wire::max_skipped) return false;
        out_.count(most - 1);
        for (const TrackedField& each : entity.tracked()) {
            if (!each.field().is_in(form_)) continue;
            const std::size_t changes = each.changes_since(since);
            out_.flag(changes > 0);
            if (changes == 0) continue;
            TrackedField::Motion had = each.before(changes);
            if (had.changed_at <= whole_at) had.slope = 0;
            if (had.slope != 0) piece_.builds_on = std::min(piece_.builds_on, had.changed_at);
            out_.delta(each.motion().steps - had.steps - had.slope * static_cast<std::int64_t>(most));
            if (most > 1) out_.delta(each.motion().slope - had.slope);
        }
        write_edits(entity, since, Place::entity);
        return true;
    }

private:
    /// A key inside a private field may be a secret, and the index of a name shows when it was first used.
    enum class Place : std::uint8_t { entity, nested, secret };

    static Place inside(const Field& field, Place place) {
        return place == Place::secret || field.is_private ? Place::secret : Place::nested;
    }

    static bool is_tracked(const Field& field) { return field.decimals >= 0 && TrackedField::steps_of(field); }

    void write_key(const Field& field, Place place) {
        const wire::Item key = field.key_item();
        if (key.tag == wire::Tag::integer) {
            out_.count(wire::integer_key);
            return out_.integer(key.integer);
        }
        const auto index = place != Place::secret ? names_.index_of(field.key, place == Place::nested) : std::nullopt;
        out_.count(index.value_or(wire::text_key));
        if (!index) return out_.text(key.string);
        piece_.names.push_back(*index);
    }

    void write_entries(const TableCopy& table, Place place) {
        for (const Field& field : table.fields()) {
            if (!field.is_in(form_) || is_tracked(field)) continue;
            out_.flag(true);
            write_key(field, place);
            write_value(field, place);
        }
        out_.flag(false);
    }

    void write_value(const Field& field, Place place) {
        if (!field.table) return write_scalar(field.scalar());
        const bool is_list = field.table->is_list(form_);
        out_.tag(is_list ? FrameTag::array : FrameTag::object);
        if (!is_list) return write_entries(*field.table, inside(field, place));
        out_.count(field.table->length());
        for (const Field* item : field.table->items()) write_value(*item, inside(field, place));
    }

    void write_scalar(const wire::Item& item) {
        if (item.tag == wire::Tag::integer) {
            out_.tag(FrameTag::integer);
            out_.integer(item.integer);
        } else if (item.tag == wire::Tag::real) {
            out_.tag(FrameTag::real);
            out_.bits(std::bit_cast<std::uint64_t>(item.real), 64);
        } else if (item.tag == wire::Tag::string) {
            out_.tag(FrameTag::text);
            out_.text(item.string);
        } else {
            out_.tag(item.tag == wire::Tag::yes ? FrameTag::yes : FrameTag::no);
        }
    }

    void write_edits(const TableCopy& table, Version since, Place place) {
        // Removals come first, since the keys 7 and "7" are one to a client.
        for (const bool is_removed : {true, false}) {
            table.each_change(form_, since, [&](const Field& field) {
                if (field.is_removed() != is_removed || is_tracked(field)) return;
                out_.flag(true);
                write_key(field, place);
                write_edit(field, since, place);
            });
        }
        out_.flag(false);
    }

    void write_edit(const Field& field, Version since, Place place) {
        if (field.is_removed()) return out_.tag(FrameTag::removed);
        if (field.set_at > since || field.table->is_reshaped(form_, since)) return write_value(field, place);
        const TableCopy& table = *field.table;
        out_.tag(table.is_list(form_) ? FrameTag::edited_array : FrameTag::edited_object);
        if (!table.is_list(form_)) return write_edits(table, since, inside(field, place));

        std::vector<std::pair<std::size_t, const Field*>> edits;
        table.each_change(form_, since, [&](const Field& item) {
            if (!item.is_removed()) edits.emplace_back(item.index(), &item);
        });
        std::ranges::sort(edits);
        out_.count(table.length());
        for (const auto& [index, item] : edits) {
            out_.flag(true);
            out_.count(index);
            write_edit(*item, since, inside(field, place));
        }
        out_.flag(false);
    }

    Names& names_;
    Form form_;
    Piece& piece_;
    wire::BitWriter& out_;
};

class BinaryFrames final : public FrameWriter {
public:
    explicit BinaryFrames(std::string room) : room_(std::move(room)) {}

    void write_whole(const Entity& entity, Form form, Piece& piece) override {
        PieceWriter(names_, form, piece).write_whole(entity);
    }

    bool write_change(const Entity& entity, const Mirrored& mirrored, Piece& piece) override {
        return PieceWriter(names_, mirrored.form, piece).write_change(entity, mirrored.version, mirrored.whole_at);
    }

    std::string_view write_frame(const Frame& frame, FrameContext& context) override {
        out_.clear();
        out_.flag(frame.is_snapshot);
        if (frame.is_snapshot) out_.text(room_);
        out_.flag(frame.is_partial);
        out_.integer(frame.tick - context.tick);
        out_.integer(frame.input - context.input);
        write_names(frame, context.names);
        out_.count(frame.gone.size());
        for (std::int64_t last = -1; const std::int64_t id : frame.gone) write_id(id, last);
        for (const auto* parts : {&frame.whole, &frame.change}) {
            out_.count(parts->size());
            for (std::int64_t last = -1; const Frame::Part& part : *parts) {
                write_id(part.id, last);
                out_.append(part.piece->bits);
            }
        }
        return out_.finish();
    }

    bool tells_of_stops() const override { return true; }

private:
    void write_id(std::int64_t id, std::int64_t& last) { out_.count(id - std::exchange(last, id) - 1); }

    void write_names(const Frame& frame, std::vector<bool>& known) {
        known.resize(names_.size());
        new_names_.clear();
        for (const auto* parts : {&frame.whole, &frame.change}) {
            for (const Frame::Part& part : *parts) {
                for (const std::uint16_t index : part.piece->names) {
                    if (!known[index]) new_names_.push_back(index);
                    known[index] = true;
                }
            }
        }
        out_.count(new_names_.size());
        for (const std::uint16_t index : new_names_) {
            out_.count(index);
            out_.text(names_[index]);
        }
    }

    std::string room_;
    Names names_;
    std::vector<std::uint16_t> new_names_;
    wire::BitWriter out_;
};

}  // namespace

std::unique_ptr<FrameWriter> make_binary_writer(std::string room) {
    return std::make_unique<BinaryFrames>(std::move(room));
}

}  // namespace skyloom::rooms
