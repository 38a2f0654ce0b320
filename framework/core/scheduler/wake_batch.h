#pragma once

#include "framework/core/scheduler/executor.h"

namespace skyloom {

/// While one lives on a thread that is not a worker, the services that its messages make ready are collected, and
/// then handed to the executor together, for one wake-up. Its own thread only.
class WakeBatch {
public:
    explicit WakeBatch(Executor& executor);
    WakeBatch(const WakeBatch&) = delete;
    WakeBatch& operator=(const WakeBatch&) = delete;
    ~WakeBatch();

    /// Hands over what has been collected so far.
    void release();

    /// Collects `slot`, if this thread has a batch for `executor`.
    static bool collect(const Executor& executor, ServiceSlot& slot);

private:
    Executor& executor_;
    WakeBatch* outer_;
    ReadyQueue ready_;
};

}  // namespace skyloom
