#pragma once

#include <memory>

namespace skyloom {
class Node;
}

namespace skyloom::lua {
class Runtime;
}

namespace skyloom::cluster {

struct Shared;

/// Gives a node the module `skyloom.internal.cluster.bus`, which holds nothing until the service `skyloom.cluster`
/// opens it. Make it before the first launch, and destroy it after `Node::close` and after whatever has threads that
/// post messages.
class Cluster {
public:
    Cluster(Node& node, lua::Runtime& runtime);
    ~Cluster();

private:
    std::unique_ptr<Shared> shared_;
};

}  // namespace skyloom::cluster
