#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

namespace skyloom::rooms {

class Entity;

/// Both coordinates are finite.
struct Point {
    double x;
    double y;

    bool is_within(double radius, Point centre) const {
        const double across = x - centre.x;
        const double down = y - centre.y;
        return across * across + down * down <= radius * radius;
    }

    /// Finite, however far apart they are.
    double distance_to(Point other) const {
        const double across = x - other.x;
        const double down = y - other.y;
        return std::sqrt(std::min(across * across + down * down, std::numeric_limits<double>::max()));
    }

    bool operator==(const Point&) const = default;
};

/// Where the grid keeps an entity.
struct GridSlot {
    std::uint64_t cell = 0;
    std::size_t index = 0;
    bool taken = false;
};

/// Finds entities by their position on a plane with no bounds. Its square cells are hashed into buckets, so its size
/// follows the number of entities and not their spread. One thread.
class Grid {
public:
    /// With an infinite `cell_size`, there is one cell.
    explicit Grid(double cell_size) : cell_size_(cell_size) {}

    /// Adds or moves the entity; with no point, takes it out.
    void place(Entity& entity, std::optional<Point> point);
    /// Appends the entities within `radius` of `centre`, in no order.
    void collect(double radius, Point centre, std::vector<Entity*>& found) const;

private:
    struct Entry {
        Point point;
        std::uint64_t cell;
        Entity* entity;
    };

    using Bucket = std::vector<Entry>;

    std::int64_t line_of(double coordinate) const;
    std::size_t bucket_of(std::uint64_t cell) const;
    void add(const Entry& entry);
    void remove(GridSlot& slot);
    void grow();

    double cell_size_;
    std::size_t count_ = 0;
    int bucket_bits_ = 1;
    std::vector<Bucket> buckets_ = std::vector<Bucket>(2);
};

}  // namespace skyloom::rooms
