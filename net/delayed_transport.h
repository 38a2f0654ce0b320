#pragma once

#include "net/transport.h"

namespace skyloom::net {

class LinkDelay;

/// Holds back the bytes of `inner`, and the end of its stream, in both directions and in order. Like a socket's
/// buffers, it takes a limited amount, and still delivers what was written once it has been destroyed.
/// `delay` must outlive the tasks of `loop`.
std::unique_ptr<Transport> delayed_transport(std::unique_ptr<Transport> inner, Loop& loop, LinkDelay& delay);

}  // namespace skyloom::net
