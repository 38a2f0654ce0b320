#pragma once

#include "net/socket_thread.h"

namespace skyloom::net {

/// Over a connected socket that does not block.
std::unique_ptr<Transport> socket_transport(SocketThread& thread, Descriptor socket);

/// Over a terminal, a pipe or a file. Others may share it, so it is left in blocking mode.
std::unique_ptr<Transport> file_transport(SocketThread& thread, Descriptor file);

}  // namespace skyloom::net
