#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "framework/core/actor/node_state.h"
#include "framework/core/scheduler/clock.h"

namespace skyloom {

/// What a config file sets. Every value is text.
struct Config {
    std::map<std::string, std::string, std::less<>> values;
    /// The file's folder. The paths in Skyloom's own keys are relative to it.
    std::filesystem::path folder = ".";
    NodeState state;
};

/// A node's config, and the keys that services add with `skynet.setenv`. A key is set once. Any thread.
/// The typed readers throw an `Error` that names the key when its value does not fit.
class Settings {
public:
    explicit Settings(Config config) : config_(std::move(config)) {}

    std::optional<std::string> find(std::string_view key) const;
    std::string text(std::string_view key, std::string_view otherwise) const;
    bool flag(std::string_view key, bool otherwise) const;
    std::int64_t integer(std::string_view key, std::int64_t otherwise, std::int64_t least, std::int64_t most) const;
    /// The value, like the three arguments, is in seconds, and may have a fraction.
    Milliseconds seconds(std::string_view key, double otherwise, double least, double most) const;

    /// As `find`, for code that looks through all keys: it does not count for `was_read`.
    std::optional<std::string> peek(std::string_view key) const;
    /// Whether a reader above has found a value for the key.
    bool was_read(std::string_view key) const;

    /// False if the key has a value already.
    bool add(std::string_view key, std::string_view value);
    /// Removes the keys and the state that were added since it was made from `original`.
    void reset(const Config& original);

    template <typename T>
    T state(T NodeState::*field) const {
        const std::lock_guard lock(mutex_);
        return config_.state.*field;
    }
    /// Does nothing if the field has been set already.
    template <typename T>
    void set_state(T NodeState::*field, std::type_identity_t<T> value) {
        const std::lock_guard lock(mutex_);
        if (config_.state.*field == T{}) config_.state.*field = std::move(value);
    }

    const std::filesystem::path& folder() const { return config_.folder; }

private:
    mutable std::mutex mutex_;
    Config config_;
    /// Views of keys of `config_.values`.
    mutable std::set<std::string_view> read_;
};

}  // namespace skyloom
