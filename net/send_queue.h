#pragma once

#include <span>
#include <string_view>

namespace skyloom::net {

/// Bytes that wait to be sent, in blocks that are freed as they leave: an empty queue holds no memory, and a long
/// one is never copied. One thread at a time.
class SendQueue {
public:
    SendQueue() = default;
    SendQueue(const SendQueue&) = delete;
    SendQueue& operator=(const SendQueue&) = delete;
    ~SendQueue() { drop(size_); }

    bool empty() const { return size_ == 0; }
    std::size_t size() const { return size_; }

    void append(std::string_view bytes);
    /// Fills the start of `slots` with the first blocks, and returns that part.
    std::span<std::string_view> front(std::span<std::string_view> slots) const;
    void drop(std::size_t size);

private:
    struct Block;

    Block* head_ = nullptr;
    Block* tail_ = nullptr;
    std::size_t size_ = 0;
};

}  // namespace skyloom::net
