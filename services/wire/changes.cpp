#include "services/wire/changes.h"

#include <algorithm>
#include <memory>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "services/wire/value.h"

namespace skyloom::wire {

namespace {

struct OpenTable;

/// Stays in its bytes unless a change enters it.
struct Part {
    std::string_view bytes;
    std::unique_ptr<OpenTable> table;

    bool is_nil() const { return bytes.empty() || bytes.front() == static_cast<char>(Tag::nil); }
};

struct OpenTable {
    bool is_marked = false;
    /// The values of the keys from 1, which may be nil.
    std::vector<Part> items;
    /// The others, by the bytes of their keys.
    std::unordered_map<std::string_view, Part> fields;

    Part& at(std::string_view key) {
        const Item item = ValueReader(key).next();
        if (item.tag == Tag::nil || item.is_table()) ValueReader::damaged();
        const auto index = static_cast<std::uint64_t>(item.integer) - 1;
        if (item.tag != Tag::integer || index > items.size()) return fields[key];
        if (index < items.size()) return items[index];
        auto field = fields.extract(key);
        return items.emplace_back(field ? std::move(field.mapped()) : Part());
    }
};

/// Takes one whole value off `bytes`.
std::string_view take_value(std::string_view& bytes) {
    ValueReader reader(bytes);
    reader.skip_contents(reader.next());
    const std::string_view value = bytes.substr(0, bytes.size() - reader.rest().size());
    bytes = reader.rest();
    return value;
}

OpenTable& open_table(Part& part) {
    if (part.table) return *part.table;
    const Item head = ValueReader(part.bytes).next();
    if (!head.is_table()) ValueReader::damaged();
    part.table = std::make_unique<OpenTable>();
    OpenTable& table = *part.table;
    table.is_marked = head.tag == Tag::marked_list || head.tag == Tag::marked_map;
    for (std::string_view rest = part.bytes.substr(1); !rest.starts_with(static_cast<char>(Tag::end));) {
        Part& entry = head.is_list() ? table.items.emplace_back() : table.at(take_value(rest));
        entry.bytes = take_value(rest);
    }
    return table;
}

void write_part(Part& part, std::string& out);

void write_open_table(OpenTable& table, std::string& out) {
    ValueWriter writer(out);
    std::erase_if(table.fields, [](const auto& field) { return field.second.is_nil(); });
    // A list may have been filled from its far end.
    for (std::string key; !table.fields.empty(); key.clear()) {
        ValueWriter(key).integer(static_cast<std::int64_t>(table.items.size()) + 1);
        if (!table.fields.contains(key)) break;
        table.at(key);
    }
    while (!table.items.empty() && table.items.back().is_nil()) table.items.pop_back();
    const bool is_list = table.fields.empty() && (table.is_marked || !table.items.empty()) &&
                         std::ranges::none_of(table.items, &Part::is_nil);
    if (table.is_marked) {
        writer.tag(is_list ? Tag::marked_list : Tag::marked_map);
    } else {
        writer.tag(is_list ? Tag::list : Tag::map);
    }
    std::int64_t index = 0;
    for (Part& item : table.items) {
        ++index;
        if (item.is_nil()) continue;
        if (!is_list) writer.integer(index);
        write_part(item, out);
    }
    for (auto& [key, field] : table.fields) write_part(field, out += key);
    writer.tag(Tag::end);
}

void write_part(Part& part, std::string& out) {
    part.table ? write_open_table(*part.table, out) : static_cast<void>(out += part.bytes);
}

/// A step that changes a table, with the steps that enter that table.
struct Write {
    std::string path;
    std::size_t depth;
    std::string_view step;
    /// Empty unless the step is a `set`.
    std::string_view key;
    bool sets_scalar;
};

std::vector<Write> writes_in(std::string_view changes) {
    std::vector<Write> writes;
    std::string path;
    std::vector<std::size_t> starts;
    while (!changes.empty()) {
        const std::string_view rest = changes;
        const auto step = static_cast<Step>(changes.front());
        changes.remove_prefix(1);
        const std::string_view key = step == Step::set || step == Step::enter ? take_value(changes) : "";
        const bool sets_scalar = step == Step::set && !ValueReader(take_value(changes)).next().is_table();
        const std::string_view bytes = rest.substr(0, rest.size() - changes.size());
        if (step == Step::enter) {
            starts.push_back(path.size());
            path += bytes;
        } else if (step != Step::leave) {
            writes.push_back({path, starts.size(), bytes, key, sets_scalar});
        } else if (starts.empty()) {
            ValueReader::damaged();
        } else {
            path.resize(starts.back());
            starts.pop_back();
        }
    }
    return writes;
}

}  // namespace

std::string apply_changes(std::string_view value, std::string_view changes) {
    if (changes.empty()) return std::string(value);
    std::string out;
    out.reserve(value.size() + changes.size() / 2);
    Part root{take_value(value)};
    std::vector<OpenTable*> path{&open_table(root)};
    while (!changes.empty()) {
        const auto step = static_cast<Step>(changes.front());
        changes.remove_prefix(1);
        OpenTable& table = *path.back();
        if (step == Step::set) {
            Part& entry = table.at(take_value(changes));
            entry = {take_value(changes)};
        } else if (step == Step::enter && path.size() < max_value_depth) {
            path.push_back(&open_table(table.at(take_value(changes))));
        } else if (step == Step::leave && path.size() > 1) {
            path.pop_back();
        } else if (step == Step::mark || step == Step::unmark) {
            table.is_marked = step == Step::mark;
        } else {
            ValueReader::damaged();
        }
    }
    if (path.size() > 1 || !value.empty()) ValueReader::damaged();
    write_part(root, out);
    return out;
}

std::string compact_changes(std::string_view changes) {
    const std::vector<Write> writes = writes_in(changes);
    std::unordered_set<std::string> replaced;
    std::vector<const Write*> kept;
    for (auto write = writes.rbegin(); write != writes.rend(); ++write) {
        const bool is_last = replaced.insert(write->path + std::string(write->key)).second;
        // A step in between may have entered a table, so that stays.
        if (is_last || !write->sets_scalar) kept.push_back(&*write);
    }
    std::string out;
    for (auto write = kept.rbegin(); write != kept.rend(); ++write) {
        out.append((*write)->path).append((*write)->step).append((*write)->depth, static_cast<char>(Step::leave));
    }
    return out;
}

}  // namespace skyloom::wire
