#pragma once

namespace skyloom {

/// Gives the system back the memory that this thread allocated and that has been freed since, by any thread.
/// It walks the thread's whole heap, so it is for after a peak.
void release_free_memory();

}  // namespace skyloom
