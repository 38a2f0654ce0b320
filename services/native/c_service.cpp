#include "services/native/c_service.h"

#include <cstring>

#include "framework/core/actor/service_slot.h"
#include "framework/core/text/error.h"
#include "services/skynet/socket/sockets.h"

namespace skyloom::native {

namespace {

struct Payload {
    OwnedBytes block;
    std::size_t size;
};

/// A module may keep any payload, and free it later, so each is a block of its own. An empty one is null.
Payload take_payload(Message& message) {
    if (message.type == MessageType::socket && message.source == Address::none) {
        using net::SocketEvent;
        SocketEvent::hand_over(message);
        std::string_view text = message.bytes();
        // Modules copy an event's text to buffers that are made for Skynet's limit.
        constexpr std::size_t longest_text = 128;
        const bool has_block = SocketEvent::take(text).has_block();
        const std::size_t size = sizeof(SocketEvent) + (has_block ? 0 : std::min(text.size(), longest_text));
        return {copy_bytes(message.bytes().substr(0, size)), size};
    }
    const std::string_view bytes = message.bytes();
    OwnedBytes block = message.take_bytes();
    // A sender's own block arrives as it is, even with size 0: some modules pass a pointer in that way.
    if (bytes.empty() && block.get() != bytes.data()) block.reset();
    return {std::move(block), bytes.size()};
}

}  // namespace

void CService::on_launch() {
    // Without `create`, the instance is a pointer that is not null and leads nowhere.
    void* made = module_.create != nullptr ? module_.create() : reinterpret_cast<void*>(UINTPTR_MAX);
    if (made == nullptr) throw Error(R"(cannot launch "{}": its create function returned NULL)", name_);
    const std::shared_ptr<void> instance(made, [release = module_.release](void* last) {
        if (release != nullptr) release(last);
    });
    api_.keep(address(), instance);
    // Some modules write to their arguments.
    const int status = module_.init(made, context_of(address()), arguments_ ? arguments_->data() : nullptr);
    if (status != 0) throw Error(R"(cannot launch "{}": its init function returned {})", name_, status);
    node().set_signal_handler(address(), [instance, signal = module_.signal](int number) {
        if (signal != nullptr) signal(instance.get(), number);
    });
}

void CService::set_callback(Callback callback, void* data) {
    callback_ = callback;
    callback_data_ = data;
}

void CService::receive(MessagePtr& message) {
    if (callback_ == nullptr) {
        fail(message->caller(), "the C service has no callback");
        return;
    }
    const bool is_timer = message->type == MessageType::response && message->source == Address::none;
    const Session session = is_timer && message->session == timer_without_session ? 0 : message->session;
    Payload payload = take_payload(*message);
    const int keeps = callback_(context_of(address()), callback_data_, static_cast<int>(message->type), session,
                                static_cast<std::uint32_t>(message->source), payload.block.get(), payload.size);
    if (keeps != 0) std::ignore = payload.block.release();
}

void CService::stop() {
    if (!node().is_closing()) log("KILL " + slot().label());
    node().set_signal_handler(address(), nullptr);
    api_.release(address());
    api_.sockets().orphan_all(address());
}

}  // namespace skyloom::native
