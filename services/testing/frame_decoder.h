#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace skyloom::testing {

/// Reads the binary state frames of one connection, as docs/protocol.md describes them. One thread.
class FrameDecoder {
public:
    FrameDecoder();
    ~FrameDecoder();

    /// Returns the frame's number. It throws an `Error` at a damaged frame, and then at each one until a snapshot.
    std::int64_t read(std::string_view frame);
    /// The last frame that was read, as the text of a `sys.state`. It throws if there is none.
    std::string json() const;

private:
    class State;
    std::unique_ptr<State> state_;
};

}  // namespace skyloom::testing
