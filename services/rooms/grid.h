#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

namespace skyloom::rooms {

/// Both coordinates are finite.
struct Point {
    double x;
    double y;

    bool is_within(double radius, Point centre) const {
        const double across = x - centre.x;
        const double down = y - centre.y;
        return across * across + down * down <= radius * radius;
    }
};

/// Where a `Grid` keeps an item. The item holds it as its member `berth`.
struct Berth {
    std::uint64_t cell = 0;
    std::size_t index = 0;
    bool taken = false;
};

/// Finds items by their place on a plane with no bounds. Only the square cells that hold something exist. One thread.
template <typename Item>
class Grid {
public:
    /// With an infinite `cell_size`, there is one cell.
    explicit Grid(double cell_size) : cell_size_(cell_size) {}

    double cell_size() const { return cell_size_; }

    /// Adds or moves the item; with no point, takes it out.
    void place(Item& item, std::optional<Point> point) {
        Berth& berth = item.berth;
        const std::uint64_t cell = point ? key_of(line_of(point->x), line_of(point->y)) : 0;
        if (berth.taken && point && cell == berth.cell) {
            cells_.find(cell)->second[berth.index].point = *point;
            return;
        }
        if (berth.taken) remove(berth);
        if (!point) return;
        std::vector<Entry>& entries = cells_[cell];
        entries.push_back({*point, &item});
        berth = {cell, entries.size() - 1, true};
    }

    /// Calls `visit(item)` for each item within `radius` of `centre`, in no order.
    template <typename Visit>
    void for_each_within(double radius, Point centre, Visit visit) const {
        const auto search = [&](const std::vector<Entry>& entries) {
            for (const Entry& entry : entries) {
                if (entry.point.is_within(radius, centre)) visit(*entry.item);
            }
        };
        const std::int64_t left = line_of(centre.x - radius);
        const std::int64_t right = line_of(centre.x + radius);
        const std::int64_t top = line_of(centre.y - radius);
        const std::int64_t bottom = line_of(centre.y + radius);
        // A wide search costs no more than a look at everything.
        if ((right - left + 1) * (bottom - top + 1) >= static_cast<std::int64_t>(cells_.size())) {
            for (const auto& cell : cells_) search(cell.second);
            return;
        }
        for (std::int64_t column = left; column <= right; ++column) {
            for (std::int64_t row = top; row <= bottom; ++row) {
                if (const auto cell = cells_.find(key_of(column, row)); cell != cells_.end()) search(cell->second);
            }
        }
    }

private:
    struct Entry {
        Point point;
        Item* item;
    };

    /// The outermost lines take all that lies beyond them.
    std::int64_t line_of(double coordinate) const {
        constexpr double outermost = 1 << 30;
        if (std::isinf(cell_size_)) return 0;
        return static_cast<std::int64_t>(std::clamp(std::floor(coordinate / cell_size_), -outermost, outermost));
    }

    static std::uint64_t key_of(std::int64_t column, std::int64_t row) {
        return static_cast<std::uint64_t>(column) << 32U | static_cast<std::uint32_t>(row);
    }

    void remove(Berth& berth) {
        const auto cell = cells_.find(berth.cell);
        std::vector<Entry>& entries = cell->second;
        entries.back().item->berth.index = berth.index;
        entries[berth.index] = entries.back();
        entries.pop_back();
        if (entries.empty()) cells_.erase(cell);
        berth.taken = false;
    }

    double cell_size_;
    std::unordered_map<std::uint64_t, std::vector<Entry>> cells_;
};

}  // namespace skyloom::rooms
