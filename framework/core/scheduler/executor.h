#pragma once

#include <functional>
#include <memory>
#include <string>

#include "framework/core/actor/address.h"
#include "framework/core/memory/intrusive_queue.h"
#include "framework/core/scheduler/clock.h"

namespace skyloom {

class Node;
class ServiceSlot;

using ReadyQueue = IntrusiveQueue<ServiceSlot>;

/// Runs blocking work away from the workers; a job answers with `Node::reply` or `Node::fail`, and must not throw.
/// Jobs start in the order posted. Destroying the queue waits for all of them. Any thread.
class JobQueue {
public:
    virtual ~JobQueue() = default;
    virtual void post(std::function<void()> job) = 0;
};

/// Decides on which thread, and when, a node's services, alarms and jobs run. Any thread, except start and stop.
class Executor {
public:
    virtual ~Executor() = default;

    virtual std::unique_ptr<JobQueue> make_job_queue(std::string name, int threads) = 0;

    /// Lets the node run until `done()`, or for `limit` of its clock, and returns `done()`. Not from a service.
    virtual bool run_until(const std::function<bool()>& done, Nanoseconds limit) = 0;

    /// Calls `Service::on_probe` on the thread that is running that service, if one is.
    virtual void probe(Address service) = 0;

    /// Whether long handlers hold every worker, so that only vital services run.
    virtual bool is_stalled() const { return false; }

    // The rest is called by the node alone.
    virtual void start(Node& node) = 0;
    virtual void stop() = 0;
    virtual void schedule(ServiceSlot& slot) = 0;
    virtual void schedule(ReadyQueue& slots) = 0;
    /// The first alarm has become earlier.
    virtual void alarms_changed() = 0;
};

}  // namespace skyloom
