#include "services/wire/change_writer.h"

#include <boost/container/small_vector.hpp>

#include "framework/lua/vm/internals/journal.h"
#include "services/wire/changes.h"
#include "services/wire/lua_value.h"
#include "services/wire/value.h"

namespace skyloom::wire {

namespace {

/// The holder is at depth 0, and has no part in the bytes.
class ChangeWriter final : public lua::ChangeVisitor {
public:
    ChangeWriter(lua_State* L, Changes& changes) : L_(L), changes_(changes), bytes_(changes.bytes) {}

    void enter(int key) override {
        if (depth_++ > 0) begin(Step::enter, key);
    }

    void leave() override {
        if (--depth_ == 0) return;
        keys_.pop_back();
        add(Step::leave);
    }

    void set(int key, int value) override {
        if (depth_ == 0) {
            changes_.is_whole = true;
            return append_state(L_, value, 0, bytes_);
        }
        begin(Step::set, key);
        append_state(L_, value, depth_, bytes_);
        keys_.pop_back();
    }

    void set_metatable(int table) override { add(is_marked_in_state(L_, table) ? Step::mark : Step::unmark); }

    void add_path(ValueError& error) const {
        for (auto key = keys_.rbegin(); key != keys_.rend(); ++key) {
            error.prepend_key(ValueReader(std::string_view(bytes_).substr(*key)).next());
        }
    }

private:
    void add(Step step) { bytes_.push_back(static_cast<char>(step)); }

    void begin(Step step, int key) {
        add(step);
        const std::size_t start = bytes_.size();
        append_key(L_, key, bytes_);
        keys_.push_back(start);
    }

    lua_State* L_;
    Changes& changes_;
    std::string& bytes_;
    int depth_ = 0;
    /// Where each key of the path starts in the bytes.
    boost::container::small_vector<std::size_t, 8> keys_;
};

}  // namespace

Changes changes_at(lua_State* L, int index) {
    lua::Journal journal = lua::Journal::at(L, index);
    Changes changes;
    ChangeWriter writer(L, changes);
    try {
        journal.describe(writer);
    } catch (ValueError& error) {
        writer.add_path(error);
        throw;
    }
    return changes;
}

}  // namespace skyloom::wire
