#pragma once

#include <fstream>

#include "framework/core/actor/message.h"

namespace skyloom {

class Service;

/// Writes each message that one service handles to a file in the folder `logpath`: a line of source, type, session,
/// time in hundredths of a second, and the payload in hexadecimal. That service's turns only.
class MessageLog {
public:
    /// Throws if there is no `logpath`, or the file cannot be opened.
    explicit MessageLog(const Service& service);

    void write(const Message& message);

private:
    const Service& service_;
    std::ofstream file_;
};

}  // namespace skyloom
