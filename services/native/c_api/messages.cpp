// The C API's messages, names and log.
#include <cstdarg>
#include <cstdio>

#include "framework/core/actor/names.h"
#include "framework/core/actor/registry.h"
#include "framework/core/text/error.h"
#include "services/native/c_api/functions.h"
#include "services/native/c_service.h"

/// `struct skynet_message`. The top byte of `size` is the type.
struct skynet_message {
    std::uint32_t source;
    int session;
    void* data;
    std::size_t size;
};

namespace skyloom::native {

namespace {

constexpr unsigned gives_block = 0x10000;
constexpr unsigned wants_session = 0x20000;
constexpr int not_sent = -1;
constexpr int too_large = -2;

/// The arguments of a send that do not say where it goes.
struct Outgoing {
    skynet_context* context;
    std::uint32_t source;
    int type_and_tags;
    Session session;
    void* data;
    std::size_t size;
};

/// `post` takes the message, and returns whether it was sent. A block that was given is freed in every case.
int send_with(const char* function, const Outgoing& out, auto post) {
    const auto tags = static_cast<unsigned>(out.type_and_tags);
    OwnedBytes block((tags & gives_block) != 0 ? static_cast<char*>(out.data) : nullptr);
    return CApi::call(function, out.context, out.size > Message::max_size ? too_large : not_sent, [&](CApi& api) {
        if (out.data == nullptr && out.size != 0) throw Error("the message is NULL, but its size is {}", out.size);
        const auto type = static_cast<MessageType>(tags & UINT8_MAX);
        const Address source = out.source != 0 ? Address{out.source} : address_of(out.context);
        const Session session = (tags & wants_session) != 0 ? api.new_session(address_of(out.context)) : out.session;
        MessagePtr message = block
                                 ? Message::adopt(type, source, session, std::move(block), out.size)
                                 : Message::copy(type, source, session, {static_cast<const char*>(out.data), out.size});
        return post(api.node(), message) ? session : not_sent;
    });
}

int send_to_address(const char* function, Address to, const Outgoing& out) {
    return send_with(function, out, [&](Node& node, MessagePtr& message) {
        if (to != Address::none) return node.post(to, message);
        // An empty message to address 0 is the way to get a session.
        if (out.data != nullptr) throw Error("the destination is address 0");
        return true;
    });
}

/// The sender keeps its block unless this returns true.
bool push_message(Node& node, Address to, MessageType type, const skynet_message& given) {
    MessagePtr message;
    if (given.data == nullptr || given.size > Message::max_size) {
        message = Message::allocate(type, Address{given.source}, given.session, given.data != nullptr ? given.size : 0);
    } else {
        OwnedBytes block(static_cast<char*>(given.data));
        message = Message::adopt(type, Address{given.source}, given.session, std::move(block), given.size);
    }
    if (node.post(to, message)) return true;
    if (given.data != nullptr) std::ignore = message->take_bytes().release();
    return false;
}

Address address_in(const char* text) { return static_cast<Address>(std::strtoul(text + 1, nullptr, 16)); }

}  // namespace

extern "C" {

int skynet_send(skynet_context* context, std::uint32_t source, std::uint32_t destination, int type, int session,
                void* data, std::size_t size) {
    return send_to_address(__func__, Address{destination}, {context, source, type, session, data, size});
}

int skynet_sendname(skynet_context* context, std::uint32_t source, const char* name, int type, int session, void* data,
                    std::size_t size) {
    const Outgoing out{context, source, type, session, data, size};
    if (text_at(name).starts_with(':')) return send_to_address(__func__, address_in(name), out);
    return send_with(__func__, out, [&](Node& node, MessagePtr& message) {
        return node.names().post(text_at(name), message).has_value();
    });
}

int skynet_context_push(std::uint32_t destination, skynet_message* message) {
    return CApi::call(__func__, nullptr, not_sent, [&](CApi& api) {
        constexpr unsigned type_shift = (sizeof(std::size_t) - 1) * 8;
        skynet_message plain = *message;
        plain.size &= (std::size_t{1} << type_shift) - 1;
        const auto type = static_cast<MessageType>(message->size >> type_shift);
        return push_message(api.node(), Address{destination}, type, plain) ? 0 : not_sent;
    });
}

void skynet_context_send(skynet_context* context, void* data, std::size_t size, std::uint32_t source, int type,
                         int session) {
    const bool is_sent = CApi::call(__func__, context, false, [&](CApi& api) {
        const auto kind = static_cast<MessageType>(static_cast<std::uint8_t>(type));
        return push_message(api.node(), address_of(context), kind, {source, session, data, size});
    });
    if (!is_sent) std::free(data);
}

int skynet_context_newsession(skynet_context* context) {
    return CApi::call(__func__, context, not_sent, [&](CApi& api) { return api.new_session(address_of(context)); });
}

void skynet_callback(skynet_context* context, void* data, CService::Callback callback) {
    CApi::call(__func__, context, [&](CApi& /*api*/) {
        auto* service = dynamic_cast<CService*>(Service::current());
        if (service == nullptr || service->address() != address_of(context)) {
            throw Error(
                "only a C service can set its callback, in its init or its callback (in a Lua service, use "
                "skynet.filter or skynet.core.callback)");
        }
        service->set_callback(callback, data);
    });
}

std::uint32_t skynet_handle_findname(const char* name) {
    return CApi::call(__func__, nullptr, 0U, [&](CApi& api) {
        return static_cast<std::uint32_t>(api.node().names().find(fmt::format(".{}", text_at(name))));
    });
}

const char* skynet_handle_namehandle(std::uint32_t service, const char* name) {
    return CApi::call<const char*>(__func__, nullptr, nullptr, [&](CApi& api) {
        return api.node().names().add(fmt::format(".{}", text_at(name)), Address{service}) ? api.lasting(text_at(name))
                                                                                           : nullptr;
    });
}

std::uint32_t skynet_queryname(skynet_context* context, const char* name) {
    return CApi::call(__func__, context, 0U, [&](CApi& api) {
        const bool is_address = text_at(name).starts_with(':');
        return static_cast<std::uint32_t>(is_address ? address_in(name) : api.node().names().find(text_at(name)));
    });
}

int skynet_harbor_message_isremote(std::uint32_t service) {
    const std::uint32_t harbor = service >> Registry::harbor_shift;
    return CApi::call(__func__, nullptr, 0, [&](CApi& api) {
        return harbor != 0 && harbor != api.node().settings().integer("harbor", 0, 0, UINT8_MAX) ? 1 : 0;
    });
}

int skynet_isremote(skynet_context* /*context*/, std::uint32_t service, int* harbor) {
    if (harbor != nullptr) *harbor = static_cast<int>(service >> Registry::harbor_shift);
    return skynet_harbor_message_isremote(service);
}

[[gnu::format(printf, 2, 3)]] void skynet_error(skynet_context* context, const char* format, ...) {
    char* text = nullptr;
    std::va_list arguments;
    va_start(arguments, format);
    const int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    const OwnedBytes line(size >= 0 ? text : nullptr);
    CApi::call(__func__, context, [&](CApi& api) {
        if (!line) throw Error(R"(cannot format "{}")", format);
        api.node().log(address_of(context), {line.get(), static_cast<std::size_t>(size)});
    });
}

}  // extern "C"

}  // namespace skyloom::native
