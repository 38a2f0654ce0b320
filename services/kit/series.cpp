#include "services/kit/series.h"

#include <algorithm>

#include "framework/core/actor/packed.h"
#include "framework/core/text/error.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/loading/runtime.h"

namespace skyloom::metrics {

namespace {

constexpr std::size_t max_metrics = 1000;
constexpr std::size_t max_series = 2000;

using Self = lua::Context<Metrics>;

void declare(Self metrics, std::string_view name, std::string_view type, std::string_view help,
             std::string_view label_names, std::string_view packed_bounds) {
    Metrics::Declaration declaration{std::string(type), std::string(help), std::string(label_names)};
    for (PackReader reader(packed_bounds); !reader.at_end();) declaration.bounds.push_back(reader.next().real);
    metrics->declare(name, std::move(declaration));
}

lua::Pushed find(Self metrics, std::string_view name, std::string_view labels, lua_State* L) {
    Series* series = metrics->find(name, labels);
    if (series == nullptr) throw Error(R"(the metric "{}" has {} series, which is the most)", name, max_series);
    lua_pushlightuserdata(L, series);
    return {1};
}

template <void (Series::*change)(double)>
int change_series(lua_State* L) {
    luaL_checktype(L, 1, LUA_TLIGHTUSERDATA);
    (static_cast<Series*>(lua_touserdata(L, 1))->*change)(luaL_checknumber(L, 2));
    return 0;
}

std::string read_all(Self metrics) { return metrics->read(); }

constexpr std::array functions{
    luaL_Reg{"declare", lua::bind<declare>},
    luaL_Reg{"find", lua::bind<find>},
    luaL_Reg{"add", change_series<&Series::add>},
    luaL_Reg{"set", change_series<&Series::set>},
    luaL_Reg{"observe", change_series<&Series::observe>},
    luaL_Reg{"read", lua::bind<read_all>},
};

}  // namespace

void Series::observe(double value) {
    const auto bucket = static_cast<std::size_t>(std::ranges::lower_bound(bounds_, value) - bounds_.begin());
    counts_.at(bucket).fetch_add(1, std::memory_order_relaxed);
    add(value);
}

void Series::reset() {
    set(0);
    for (auto& count : counts_) count = 0;
}

void Metrics::reset() {
    const std::lock_guard lock(mutex_);
    for (auto& [name, family] : families_) {
        for (auto& [labels, series] : family.series) series.reset();
    }
}

Metrics::Metrics(lua::Runtime& runtime) { runtime.add_module("skyloom.internal.kit.series", functions, this); }

void Metrics::declare(std::string_view name, Declaration declaration) {
    const std::lock_guard lock(mutex_);
    const auto found = families_.find(name);
    if (found == families_.end()) {
        if (families_.size() == max_metrics) throw Error("the node has {} metrics, which is the most", max_metrics);
        families_[std::string(name)].declaration = std::move(declaration);
        return;
    }
    Declaration& first = found->second.declaration;
    if (first.type != declaration.type || first.label_names != declaration.label_names ||
        first.bounds != declaration.bounds) {
        throw Error(R"(the metric "{}" has been declared with another type, or other labels or buckets)", name);
    }
    first.help = std::move(declaration.help);
}

Series* Metrics::find(std::string_view name, std::string_view labels) {
    const std::lock_guard lock(mutex_);
    const auto found = families_.find(name);
    if (found == families_.end()) throw Error(R"(there is no metric "{}")", name);
    Family& family = found->second;
    if (family.series.size() == max_series && !family.series.contains(labels)) return nullptr;
    return &family.series.try_emplace(std::string(labels), family.declaration.bounds).first->second;
}

std::string Metrics::read() const {
    PackWriter writer;
    writer.begin_table();
    const std::lock_guard lock(mutex_);
    for (const auto& [name, family] : families_) {
        const Declaration& declared = family.declaration;
        writer.string(name).begin_table().string("type").string(declared.type).string("help").string(declared.help);
        writer.string("bounds").begin_table(declared.bounds.size());
        for (const double bound : declared.bounds) writer.real(bound);
        writer.end_table().string("series").begin_table();
        for (const auto& [labels, series] : family.series) {
            writer.string(labels).begin_table(series.counts().size());
            for (const auto& count : series.counts()) writer.integer(count.load(std::memory_order_relaxed));
            writer.string("value").real(series.value()).end_table();
        }
        writer.end_table().end_table();
    }
    return std::string(writer.end_table().bytes());
}

}  // namespace skyloom::metrics
