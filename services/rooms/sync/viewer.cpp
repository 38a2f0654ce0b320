#include "services/rooms/sync/viewer.h"

#include <algorithm>
#include <utility>

namespace skyloom::rooms {

namespace {

/// Calls `present(entity, was in ids)` for all of `sight`, and `absent(id)` for the rest of `ids`, which then become
/// those of `sight`.
template <typename Present, typename Absent>
void merge(std::vector<std::int64_t>& ids, std::span<const EntityRef> sight, Present present, Absent absent) {
    auto old = ids.begin();
    for (const EntityRef& each : sight) {
        while (old != ids.end() && *old < each.id) absent(*old++);
        const bool known = old != ids.end() && *old == each.id;
        if (known) ++old;
        present(*each.entity, known);
    }
    std::for_each(old, ids.end(), absent);
    ids.resize(sight.size());
    std::ranges::transform(sight, ids.begin(), &EntityRef::id);
}

std::string& with_comma(std::string& list) { return list.empty() ? list : list += ','; }

}  // namespace

void Viewer::compare(std::span<const EntityRef> sight, std::vector<ViewEvent>& events) {
    const auto present = [&](const Entity& entity, bool known) {
        if (!known && entity.id() != Entity::state_id) events.push_back({player_, entity.id(), true});
    };
    merge(seen_, sight, present, [&](std::int64_t id) { events.push_back({player_, id, false}); });
}

std::string_view Viewer::write_frame(std::span<const EntityRef> sight, std::int64_t stream, FrameDraft& draft) {
    const bool is_snapshot = std::exchange(stream_, stream) != stream;
    const Version since = std::exchange(mirrored_at_, draft.version);
    if (is_snapshot) mirrored_.clear();
    for (std::string* part : {&draft.whole, &draft.change, &draft.gone}) part->clear();
    draft.owned.clear();

    const auto present = [&](Entity& entity, bool known) {
        const bool owns = entity.owner() == player_;
        if (owns) draft.owned.push_back(entity.id());
        const bool owner_changed =
            entity.changed_owner(since) && owns != std::ranges::binary_search(mirrored_as_owner_, entity.id());
        if (!known || owner_changed || entity.reshaped(owns, since)) {
            entity.write_whole(owns, with_comma(draft.whole));
        } else if (entity.changed(owns, since)) {
            entity.write_change(owns, since, draft.version, with_comma(draft.change));
        }
    };
    merge(mirrored_, sight, present, [&](std::int64_t id) { with_comma(draft.gone) += std::to_string(id); });
    mirrored_as_owner_.swap(draft.owned);
    if (draft.whole.empty() && draft.change.empty() && draft.gone.empty()) return {};

    std::string& text = draft.body;
    text.assign(R"(,"tick":)").append(std::to_string(draft.tick));
    if (is_snapshot) text.append(R"(,"room":)").append(draft.room);
    if (!draft.whole.empty()) text.append(R"(,"whole":{)").append(draft.whole) += '}';
    if (!draft.change.empty()) text.append(R"(,"change":{)").append(draft.change) += '}';
    if (!draft.gone.empty()) text.append(R"(,"gone":[)").append(draft.gone) += ']';
    return text.append("}}");
}

}  // namespace skyloom::rooms
