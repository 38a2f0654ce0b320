#include "framework/core/actor/service.h"

#include "framework/core/actor/node.h"
#include "framework/core/actor/packed.h"
#include "framework/core/actor/service_slot.h"

namespace skyloom {

bool Service::send(Address to, MessageType type, Session session, std::string_view bytes) const {
    return node_->post(to, Message::copy(type, address_, session, bytes));
}

bool Service::reply(Caller caller, std::string_view bytes) const { return node_->reply(address_, caller, bytes); }

bool Service::fail(Caller caller, std::string_view reason) const { return node_->fail(address_, caller, reason); }

void Service::log(std::string_view line, LogLevel level) const { node_->log(address_, line, level); }

TimerId Service::set_timer(Milliseconds delay, Session session) { return slot_->set_timer(delay, session); }

bool Service::cancel_timer(const TimerId& timer) { return slot_->cancel_timer(timer); }

void Service::exit() const { node_->kill(address_); }

void Service::report_started(Caller starter) const {
    reply(starter, PackWriter().integer(static_cast<std::int64_t>(address_)).bytes());
}

}  // namespace skyloom
