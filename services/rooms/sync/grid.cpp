#include "services/rooms/sync/grid.h"

#include <algorithm>
#include <cmath>

#include "services/rooms/sync/entity.h"

namespace skyloom::rooms {

namespace {

std::uint64_t cell_at(std::int64_t column, std::int64_t row) {
    return static_cast<std::uint64_t>(column) << 32U | static_cast<std::uint32_t>(row);
}

}  // namespace

/// Returns the column or row. The outermost ones include all that lies beyond them.
std::int64_t Grid::line_of(double coordinate) const {
    constexpr double outermost = 1 << 30;
    if (std::isinf(cell_size_)) return 0;
    return static_cast<std::int64_t>(std::clamp(std::floor(coordinate / cell_size_), -outermost, outermost));
}

std::size_t Grid::bucket_of(std::uint64_t cell) const {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    return cell * golden_ratio >> (64 - bucket_bits_);
}

void Grid::place(Entity& entity, std::optional<Point> point) {
    GridSlot& slot = entity.grid_slot;
    const std::uint64_t cell = point ? cell_at(line_of(point->x), line_of(point->y)) : 0;
    if (slot.taken && point && cell == slot.cell) {
        buckets_[bucket_of(cell)][slot.index].point = *point;
        return;
    }
    if (slot.taken) remove(slot);
    if (!point) return;
    if (count_ == buckets_.size()) grow();
    add({*point, cell, &entity});
}

void Grid::add(const Entry& entry) {
    Bucket& bucket = buckets_[bucket_of(entry.cell)];
    bucket.push_back(entry);
    entry.entity->grid_slot = {entry.cell, bucket.size() - 1, true};
    ++count_;
}

void Grid::remove(GridSlot& slot) {
    Bucket& bucket = buckets_[bucket_of(slot.cell)];
    bucket.back().entity->grid_slot.index = slot.index;
    bucket[slot.index] = bucket.back();
    bucket.pop_back();
    // Otherwise a moving crowd would leave unused capacity in every bucket.
    if (bucket.capacity() > 4 * bucket.size() + 8) bucket.shrink_to_fit();
    slot.taken = false;
    --count_;
}

void Grid::grow() {
    Grid larger(cell_size_);
    larger.bucket_bits_ = bucket_bits_ + 1;
    larger.buckets_.resize(2 * buckets_.size());
    for (const Bucket& bucket : buckets_) {
        for (const Entry& entry : bucket) larger.add(entry);
    }
    *this = std::move(larger);
}

void Grid::collect(double radius, Point centre, std::vector<Entity*>& found) const {
    std::size_t count = found.size();
    // Whether an entry is in range cannot be predicted, so each is written and only the count depends on it.
    const auto search = [&](const Bucket& bucket, std::optional<std::uint64_t> cell) {
        if (found.size() < count + bucket.size()) found.resize(2 * (count + bucket.size()));
        for (const Entry& entry : bucket) {
            found[count] = entry.entity;
            count += static_cast<std::size_t>(entry.point.is_within(radius, centre)) &
                     static_cast<std::size_t>(entry.cell == cell.value_or(entry.cell));
        }
    };
    const std::int64_t left = line_of(centre.x - radius);
    const std::int64_t right = line_of(centre.x + radius);
    const std::int64_t top = line_of(centre.y - radius);
    const std::int64_t bottom = line_of(centre.y + radius);
    if ((right - left + 1) * (bottom - top + 1) >= static_cast<std::int64_t>(buckets_.size())) {
        // A wide search costs no more than a look at everything.
        for (const Bucket& bucket : buckets_) search(bucket, std::nullopt);
    } else {
        for (std::int64_t column = left; column <= right; ++column) {
            for (std::int64_t row = top; row <= bottom; ++row) {
                search(buckets_[bucket_of(cell_at(column, row))], cell_at(column, row));
            }
        }
    }
    found.resize(count);
}

}  // namespace skyloom::rooms
