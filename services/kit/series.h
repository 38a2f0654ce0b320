#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

namespace skyloom::lua {
class Runtime;
}

namespace skyloom::metrics {

/// A metric's value for one set of labels. Any thread.
class Series {
public:
    /// Only a histogram has `bounds`. They ascend, and must outlive it.
    explicit Series(std::span<const double> bounds)
        : bounds_(bounds), counts_(bounds.empty() ? 0 : bounds.size() + 1) {}

    void add(double amount) { value_.fetch_add(amount, std::memory_order_relaxed); }
    void set(double value) { value_.store(value, std::memory_order_relaxed); }
    void observe(double value);
    void reset();

    /// For a histogram, the sum of what it has observed.
    double value() const { return value_.load(std::memory_order_relaxed); }
    /// The count in each bucket, not cumulative. The last is for values above all bounds.
    std::span<const std::atomic<std::int64_t>> counts() const { return counts_; }

private:
    std::span<const double> bounds_;
    std::atomic<double> value_ = 0;
    std::vector<std::atomic<std::int64_t>> counts_;
};

/// The metrics of a node, which all its services add to. Nothing is ever removed. Any thread.
class Metrics {
public:
    struct Declaration {
        std::string type;
        std::string help;
        std::string label_names;
        std::vector<double> bounds;
    };

    /// Adds the module `skyloom.internal.kit.series`. It must outlive the node's services.
    explicit Metrics(lua::Runtime& runtime);

    /// Throws if the name has been declared differently. Only the help may differ; the latest wins.
    void declare(std::string_view name, Declaration declaration);
    /// `labels` are as Prometheus writes them between the braces. Null if the metric has no room for another series.
    Series* find(std::string_view name, std::string_view labels);
    /// Returns a packed table of each name's type, help, bounds and series.
    std::string read() const;
    /// Sets every series to zero.
    void reset();

private:
    struct Family {
        Declaration declaration;
        std::map<std::string, Series, std::less<>> series;
    };

    mutable std::mutex mutex_;
    std::map<std::string, Family, std::less<>> families_;
};

}  // namespace skyloom::metrics
