#include <fmt/format.h>

#include "services/rooms/sync/entity.h"
#include "services/wire/json.h"

namespace skyloom::rooms {

namespace {

class JsonFrames final : public FrameWriter {
public:
    explicit JsonFrames(std::string room) : room_(std::move(room)) {}

    void write_whole(const Entity& entity, Form form, Piece& piece) override {
        write_number(entity.id(), piece.text += '"') += "\":";
        write_object(entity, form, piece.text);
    }

    // A change only sets an entity's own fields, so it cannot say that one has gone.
    bool write_change(const Entity& entity, const Mirrored& mirrored, Piece& piece) override {
        const Form form = mirrored.form;
        const Version since = mirrored.version;
        bool has_lost_field = false;
        entity.each_change(form, since, [&](const Field& field) { has_lost_field |= field.is_removed(); });
        if (has_lost_field) return false;
        write_number(entity.id(), piece.text += '"') += "\":{";
        entity.each_change(form, since, [&](const Field& field) { write_member(field, form, piece.text); });
        close(piece.text, '}');
        return true;
    }

    std::string_view write_frame(const Frame& frame, FrameContext& /*context*/) override {
        write_number(frame.tick, body_.assign(R"(,"tick":)"));
        if (frame.is_snapshot) body_.append(R"(,"room":)").append(room_);
        if (frame.input != 0) write_number(frame.input, body_ += R"(,"input":)");
        if (frame.is_partial) body_ += R"(,"partial":true)";
        write_parts(R"(,"whole":{)", frame.whole);
        write_parts(R"(,"change":{)", frame.change);
        if (!frame.gone.empty()) {
            body_ += R"(,"gone":[)";
            for (const std::int64_t id : frame.gone) write_number(id, body_) += ',';
            close(body_, ']');
        }
        return body_.append("}}");
    }

    bool tells_of_stops() const override { return false; }

private:
    using Field = TableCopy::Field;

    static std::string& write_number(std::int64_t number, std::string& text) {
        const fmt::format_int digits(number);
        return text.append(digits.data(), digits.size());
    }

    /// Each member is written with a comma after it.
    static void close(std::string& text, char bracket) {
        if (text.back() == ',') text.pop_back();
        text += bracket;
    }

    static void write_member(const Field& field, Form form, std::string& text) {
        if (const wire::Item key = field.key_item(); key.tag == wire::Tag::integer) {
            write_number(key.integer, text += '"') += '"';
        } else {
            wire::write_json(field.key, text);
        }
        write_value(field, form, text += ':');
    }

    static void write_object(const TableCopy& table, Form form, std::string& text) {
        text += '{';
        for (const Field& field : table.fields()) {
            if (field.is_in(form)) write_member(field, form, text);
        }
        close(text, '}');
    }

    static void write_value(const Field& field, Form form, std::string& text) {
        if (!field.table) {
            wire::write_json(field.scalar(), text);
        } else if (field.table->is_list(form)) {
            text += '[';
            for (const Field* item : field.table->items()) write_value(*item, form, text);
            close(text, ']');
        } else {
            write_object(*field.table, form, text);
        }
        text += ',';
    }

    void write_parts(std::string_view start, const std::vector<Frame::Part>& parts) {
        if (parts.empty()) return;
        body_ += start;
        for (const Frame::Part& part : parts) body_.append(part.piece->text) += ',';
        close(body_, '}');
    }

    std::string room_;
    std::string body_;
};

}  // namespace

std::unique_ptr<FrameWriter> make_json_writer(std::string room) {
    return std::make_unique<JsonFrames>(std::move(room));
}

}  // namespace skyloom::rooms
