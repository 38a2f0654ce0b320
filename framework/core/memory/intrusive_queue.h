#pragma once

#include <cstddef>
#include <utility>

namespace skyloom {

/// The base of an `IntrusiveQueue`'s items. An item can be in one queue at a time.
template <typename T>
struct QueueLink {
    T* next_in_queue = nullptr;
};

/// A FIFO that neither owns its items nor allocates. One thread at a time.
template <typename T>
class IntrusiveQueue {
public:
    bool empty() const { return head_ == nullptr; }
    std::size_t size() const { return size_; }

    void push(T& item) {
        item.next_in_queue = nullptr;
        (head_ != nullptr ? tail_->next_in_queue : head_) = &item;
        tail_ = &item;
        ++size_;
    }

    /// Null when empty.
    T* pop() {
        T* item = head_;
        if (item != nullptr) {
            head_ = item->next_in_queue;
            --size_;
        }
        return item;
    }

    /// Moves all of `other` to the back.
    void append(IntrusiveQueue& other) {
        if (other.empty()) return;
        (head_ != nullptr ? tail_->next_in_queue : head_) = std::exchange(other.head_, nullptr);
        tail_ = other.tail_;
        size_ += std::exchange(other.size_, 0);
    }

private:
    T* head_ = nullptr;
    T* tail_ = nullptr;
    std::size_t size_ = 0;
};

}  // namespace skyloom
