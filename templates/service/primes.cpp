// A service in C++. It sieves the primes up to its argument once, and then answers questions about them.
#include <skyloom/service.h>

#include <stdexcept>

using skyloom::native::Context;
using skyloom::native::Table;
using skyloom::native::Values;

class Primes final : public skyloom::native::Service {
public:
    Primes(Context& context, std::string_view arguments) : is_prime_(std::stoul(std::string(arguments)) + 1, true) {
        for (std::size_t prime = 2; prime * prime < is_prime_.size(); ++prime) {
            if (!is_prime_[prime]) continue;
            for (std::size_t at = prime * prime; at < is_prime_.size(); at += prime) is_prime_[at] = false;
        }
        context.log("sieved up to " + std::string(arguments));
    }

    Values handle(std::string_view command, const Values& arguments) override {
        if (command != "between") throw std::invalid_argument("there is no command " + std::string(command));
        const auto least = std::get<std::int64_t>(arguments.at(0));
        const auto most = std::get<std::int64_t>(arguments.at(1));
        if (most >= std::ssize(is_prime_)) throw std::out_of_range("the sieve does not go that far");
        Table list;
        for (std::int64_t number = std::max<std::int64_t>(least, 2); number <= most; ++number) {
            if (is_prime_[static_cast<std::size_t>(number)]) list.push_back({std::ssize(list) + 1, number});
        }
        return {list};
    }

private:
    std::vector<bool> is_prime_;
};

SKYLOOM_SERVICE(Primes)
