// skynet.netpack: splits raw socket messages into packets that have a two-byte length.
#include <deque>
#include <unordered_map>

#include "framework/lua/binding/payload.h"
#include "services/skynet/socket/modules.h"

namespace skyloom::net {

namespace {

using namespace std::string_view_literals;
using Kind = SocketEvent::Kind;

/// The packets that a service has yet to pop, and each connection's partial packet.
class PacketQueue {
public:
    /// Frees the event's block, and returns the number of packets that it completed.
    std::size_t add(const SocketEvent& event) {
        const OwnedBytes block(event.block);
        const SocketId id = event.id;
        const std::size_t before = packets_.size();
        std::string& held = partial_[id].append(block.get(), static_cast<std::size_t>(event.number));
        std::span<char> rest = held;
        for (Frame frame; (frame = framer_->next(rest)).kind == FrameKind::binary;)
            packets_.emplace_back(id, frame.bytes);
        held.erase(0, held.size() - rest.size());
        if (held.empty()) forget(id);
        return packets_.size() - before;
    }

    void forget(SocketId id) { partial_.erase(id); }
    std::size_t size() const { return packets_.size(); }

    /// Pushes the id, a pointer and a size.
    int pop(lua_State* L) {
        lua::push(L, packets_.front().first);
        lua::push_owned_payload(L, packets_.front().second);
        packets_.pop_front();
        return 3;
    }

private:
    std::unique_ptr<Framer> framer_ = make_framer(Framing::length2, UINT16_MAX);
    std::deque<std::pair<SocketId, std::string>> packets_;
    std::unordered_map<SocketId, std::string> partial_;
};

/// With the queue, or nil, on top of the stack.
int push_data(lua_State* L, const SocketEvent& event) {
    PacketQueue* queue = lua::Userdata<PacketQueue>::find(L, -1);
    if (queue == nullptr) queue = &lua::Userdata<PacketQueue>::push(L, [] { return PacketQueue(); });
    if (queue->add(event) == 0) return 0;
    if (queue->size() > 1) return lua::push(L, "more"sv);
    lua::push(L, "data"sv);
    return 1 + queue->pop(L);
}

int push_event(lua_State* L, PacketQueue* queue, std::string_view bytes) {
    if (bytes.empty()) return 0;
    const SocketEvent event = SocketEvent::take(bytes);
    const auto [kind, id, number, block] = event;
    if (queue != nullptr && (kind == Kind::closed || kind == Kind::error)) queue->forget(id);
    switch (kind) {
        case Kind::data: return push_data(L, event);
        case Kind::datagram: std::free(block); return 0;
        case Kind::packet: lua::push(L, std::tuple("data"sv, id)); return 2 + lua::push_owned_payload(L, bytes);
        case Kind::connected: return lua::push(L, std::tuple("init"sv, id, bytes, number));
        case Kind::closed: return lua::push(L, std::tuple("close"sv, id));
        case Kind::accepted: return lua::push(L, std::tuple("open"sv, number, bytes));
        case Kind::error: return lua::push(L, std::tuple("error"sv, id, bytes));
        case Kind::warning: return lua::push(L, std::tuple("warning"sv, id, number));
        default: return 0;
    }
}

lua::Pushed filter(lua_State* L, std::optional<lua::Userdata<PacketQueue>> queue) {
    const std::string_view bytes = lua::view_payload(L, 2);
    lua_pushvalue(L, 1);
    return {1 + push_event(L, queue ? &**queue : nullptr, bytes)};
}

lua::Pushed pop_packet(lua_State* L, std::optional<lua::Userdata<PacketQueue>> queue) {
    return {queue && (*queue)->size() != 0 ? (*queue)->pop(L) : 0};
}

void clear_packets(std::optional<lua::Userdata<PacketQueue>> queue) {
    if (queue) **queue = PacketQueue();
}

lua::Pushed pack(lua_State* L) {
    if (lua_isuserdata(L, 1) == 0) luaL_checkstring(L, 1);
    const std::string_view body = lua::view_payload(L, 1);
    const FrameHead head(Framing::length2, FrameKind::binary, body.size());
    const std::size_t size = head.bytes().size() + body.size();
    auto* block = static_cast<char*>(std::malloc(size));
    if (block == nullptr) throw std::bad_alloc();
    body.copy(block + head.bytes().copy(block, size), body.size());
    lua_pushlightuserdata(L, block);
    return {1 + lua::push(L, size)};
}

lua::Pushed to_string(lua_State* L) {
    lua::push(L, lua::view_payload(L, 1));
    lua::take_payload(L, 1);
    return {1};
}

constexpr auto netpack_table = std::to_array<luaL_Reg>({
    {"filter", lua::bind<filter>},
    {"pop", lua::bind<pop_packet>},
    {"clear", lua::bind<clear_packets>},
    {"pack", lua::bind<pack>},
    {"tostring", lua::bind<to_string>},
});

}  // namespace

std::span<const luaL_Reg> netpack_functions() { return netpack_table; }

}  // namespace skyloom::net
