#include <skyloom/service.h>

#include <stdexcept>

using skyloom::native::Context;
using skyloom::native::Values;

class Echo final : public skyloom::native::Service {
public:
    Echo(Context& context, std::string_view arguments) : context_(context) {
        if (arguments == "badly") throw std::runtime_error("asked to fail");
    }

    ~Echo() override { context_.log("the echo has ended"); }

    Values handle(std::string_view command, const Values& arguments) override {
        if (command == "echo") return arguments;
        const auto to = static_cast<std::uint32_t>(std::get<std::int64_t>(arguments.at(0)));
        context_.after(std::chrono::milliseconds(5), [this, to] {
            context_.send(to, {context_.getenv("motto").value_or(""), std::int64_t{context_.self()}});
        });
        return {};
    }

private:
    Context& context_;
};

SKYLOOM_SERVICE(Echo)
