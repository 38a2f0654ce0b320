#include "net/buffer_budget.h"

#include <utility>

namespace skyloom::net {

bool BufferBudget::Share::recount(std::size_t units) {
    const std::size_t before = std::exchange(units_, units);
    if (before == 0) ++budget_.holders_;
    if (units == 0) --budget_.holders_;
    const std::size_t total = budget_.units_ += units - before;
    // Half the mean, so that buffers which grow side by side are not all just below it.
    const bool among_the_larger = 2 * units * budget_.holders_ >= total;
    return before == 0 || units < before || total <= budget_.limit_ || !among_the_larger;
}

}  // namespace skyloom::net
