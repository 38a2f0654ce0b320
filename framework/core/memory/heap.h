#pragma once

namespace skyloom {

/// Returns to the system the memory that this thread allocated and any thread has freed since. It walks the thread's
/// whole heap, so call it only after a peak.
void release_free_memory();

/// The allocator keeps freed pages for the next allocation near them, which after a peak may never come. While one of
/// these lives, pages go back to the system as they are freed. Any thread.
class EagerRelease {
public:
    EagerRelease();
    EagerRelease(const EagerRelease&) = delete;
    EagerRelease& operator=(const EagerRelease&) = delete;
    ~EagerRelease();
};

}  // namespace skyloom
