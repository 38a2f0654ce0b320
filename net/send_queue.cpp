#include "net/send_queue.h"

#include <algorithm>
#include <new>
#include <utility>

namespace skyloom::net {

/// Its bytes follow it in the same allocation.
struct SendQueue::Block {
    Block* next = nullptr;
    std::size_t begin = 0;
    std::size_t end = 0;
    std::size_t capacity = 0;

    char* bytes() { return reinterpret_cast<char*>(this + 1); }
};

void SendQueue::append(std::string_view bytes) {
    constexpr std::size_t min_block = 2048;
    constexpr std::size_t max_block = std::size_t{64} << 10;
    while (!bytes.empty()) {
        if (tail_ == nullptr || tail_->end == tail_->capacity) {
            const std::size_t whole = std::clamp(2 * size_ + bytes.size() + sizeof(Block), min_block, max_block);
            auto* block = new (operator new(whole)) Block{.capacity = whole - sizeof(Block)};
            (tail_ != nullptr ? tail_->next : head_) = block;
            tail_ = block;
        }
        const std::size_t copied = bytes.copy(tail_->bytes() + tail_->end, tail_->capacity - tail_->end);
        tail_->end += copied;
        size_ += copied;
        bytes.remove_prefix(copied);
    }
}

std::span<std::string_view> SendQueue::front(std::span<std::string_view> slots) const {
    std::size_t count = 0;
    for (Block* block = head_; block != nullptr && count < slots.size(); block = block->next) {
        slots[count++] = {block->bytes() + block->begin, block->end - block->begin};
    }
    return slots.first(count);
}

void SendQueue::drop(std::size_t size) {
    size_ -= size;
    while (head_ != nullptr && size >= head_->end - head_->begin) {
        size -= head_->end - head_->begin;
        operator delete(std::exchange(head_, head_->next));
    }
    if (head_ != nullptr) {
        head_->begin += size;
    } else {
        tail_ = nullptr;
    }
}

}  // namespace skyloom::net
