#include "framework/core/log/message_log.h"

#include <fmt/format.h>

#include <span>

#include "framework/core/actor/node.h"
#include "framework/core/text/error.h"

namespace skyloom {

MessageLog::MessageLog(const Service& service) : service_(service) {
    const auto folder = service.node().settings().find("logpath");
    if (!folder) throw Error(R"(cannot log messages: set the config key "logpath" to a folder)");
    const std::string path = fmt::format("{}/{}.log", *folder, to_text(service.address()).substr(1));
    file_.open(path, std::ios::app);
    if (!file_) throw Error("cannot log messages to {}: {}", path, describe_error(errno));
    service.log("logging messages to " + path);
}

void MessageLog::write(const Message& message) {
    const std::span bytes(reinterpret_cast<const unsigned char*>(message.bytes().data()), message.bytes().size());
    file_ << fmt::format("{} {} {} {} {:02x}\n", to_text(message.source), static_cast<int>(message.type),
                         message.session, service_.node().clock().now() / Milliseconds(10), fmt::join(bytes, ""))
          << std::flush;
}

}  // namespace skyloom
