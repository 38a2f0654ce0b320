#include "framework/core/actor/settings.h"

#include <charconv>

#include "framework/core/text/error.h"

namespace skyloom {

std::optional<std::string> Settings::find(std::string_view key) const {
    const std::lock_guard lock(mutex_);
    const auto found = config_.values.find(key);
    if (found == config_.values.end()) return std::nullopt;
    read_.insert(found->first);
    return found->second;
}

std::optional<std::string> Settings::peek(std::string_view key) const {
    const std::lock_guard lock(mutex_);
    const auto found = config_.values.find(key);
    return found != config_.values.end() ? std::optional(found->second) : std::nullopt;
}

bool Settings::was_read(std::string_view key) const {
    const std::lock_guard lock(mutex_);
    return read_.contains(key);
}

std::string Settings::text(std::string_view key, std::string_view otherwise) const {
    return find(key).value_or(std::string(otherwise));
}

bool Settings::flag(std::string_view key, bool otherwise) const {
    const auto value = find(key);
    if (!value) return otherwise;
    if (*value != "true" && *value != "false") {
        throw Error(R"(the config key "{}" must be true or false, not "{}")", key, *value);
    }
    return *value == "true";
}

std::int64_t Settings::integer(std::string_view key, std::int64_t otherwise, std::int64_t least,
                               std::int64_t most) const {
    const auto value = find(key);
    if (!value) return otherwise;
    std::string_view digits = *value;
    // A config that divides, as in `thread = cores / 2`, yields a float.
    if (digits.ends_with(".0")) digits.remove_suffix(2);
    std::int64_t number = 0;
    const char* end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(digits.data(), end, number);
    if (error != std::errc() || stop != end || number < least || number > most) {
        throw Error(R"(the config key "{}" must be a whole number from {} to {}, not "{}")", key, least, most, *value);
    }
    return number;
}

Milliseconds Settings::seconds(std::string_view key, double otherwise, double least, double most) const {
    double number = otherwise;
    if (const auto value = find(key)) {
        const char* end = value->data() + value->size();
        const auto [stop, error] = std::from_chars(value->data(), end, number);
        if (error != std::errc() || stop != end || !(number >= least && number <= most)) {
            throw Error(R"(the config key "{}" must be from {} to {} seconds, not "{}")", key, least, most, *value);
        }
    }
    return std::chrono::round<Milliseconds>(std::chrono::duration<double>(number));
}

bool Settings::add(std::string_view key, std::string_view value) {
    const std::lock_guard lock(mutex_);
    return config_.values.emplace(key, value).second;
}

void Settings::reset(const Config& original) {
    const std::lock_guard lock(mutex_);
    std::erase_if(read_, [&](std::string_view key) { return !original.values.contains(key); });
    std::erase_if(config_.values, [&](const auto& entry) { return !original.values.contains(entry.first); });
    config_.state = original.state;
}

}  // namespace skyloom
