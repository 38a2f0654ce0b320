#include "services/native/loader.h"

#include <dlfcn.h>

#include <map>

#include "framework/core/actor/node.h"
#include "framework/core/actor/packed.h"
#include "framework/core/text/error.h"
#include "framework/lua/binding/serializer.h"
#include "framework/lua/loading/library.h"
#include "services/native/c_service.h"
#include "services/native/service.h"

namespace skyloom {

namespace {

using native::Table;
using native::Value;
using native::Values;
using Factory = native::Service* (*)(native::Context&, std::string_view);

Value read_value(PackReader& reader, int depth = 0) {
    using Kind = PackedValue::Kind;
    const PackedValue item = reader.next();
    switch (item.kind) {
        case Kind::nil: return {};
        case Kind::boolean: return item.integer != 0;
        case Kind::integer: return item.integer;
        case Kind::real: return item.real;
        case Kind::string: return std::string(item.string);
        case Kind::pointer: throw Error("a C++ service takes no light userdata");
        case Kind::table: break;
    }
    if (depth >= lua::max_pack_depth) throw Error("a table is nested more than {} deep", lua::max_pack_depth);
    Table table;
    for (std::int64_t key = 1; key <= item.integer; ++key) table.push_back({key, read_value(reader, depth + 1)});
    for (Value key = read_value(reader, depth + 1); key.index() != 0; key = read_value(reader, depth + 1)) {
        table.push_back({key, read_value(reader, depth + 1)});
    }
    return table;
}

void write_value(PackWriter& writer, const Value& value) {
    if (const auto* flag = std::get_if<bool>(&value)) {
        writer.boolean(*flag);
    } else if (const auto* integer = std::get_if<std::int64_t>(&value)) {
        writer.integer(*integer);
    } else if (const auto* real = std::get_if<double>(&value)) {
        writer.real(*real);
    } else if (const auto* text = std::get_if<std::string>(&value)) {
        writer.string(*text);
    } else if (const auto* table = std::get_if<Table>(&value)) {
        writer.begin_table();
        for (const native::Field& field : *table) {
            if (field.key.index() == 0) throw Error("a table's key cannot be nil");
            write_value(writer, field.key);
            write_value(writer, field.value);
        }
        writer.end_table();
    } else {
        writer.nil();
    }
}

/// Hosts a service in C++.
class NativeHost final : public Service {
public:
    NativeHost(Factory factory, std::string_view arguments) : factory_(factory), arguments_(arguments) {}

    void start(Caller starter) override {
        service_.reset(factory_(context_, arguments_));
        report_started(starter);
    }

    void receive(MessagePtr& message) override {
        if (message->type == MessageType::response) {
            if (auto timer = timers_.extract(message->session)) timer.mapped()();
            return;
        }
        if (message->type != MessageType::lua) {
            fail(message->caller(), R"(a C++ service speaks only the "lua" protocol)");
            return;
        }
        PackReader reader(message->bytes());
        const PackedValue command = reader.at_end() ? PackedValue() : reader.next();
        if (command.kind != PackedValue::Kind::string) throw Error("a request starts with the name of a command");
        Values arguments;
        while (!reader.at_end()) arguments.push_back(read_value(reader));
        PackWriter writer;
        for (const Value& result : service_->handle(command.string, arguments)) write_value(writer, result);
        reply(message->caller(), writer.bytes());
    }

    void stop() override {
        timers_.clear();
        service_.reset();
    }

private:
    class HostContext final : public native::Context {
    public:
        explicit HostContext(NativeHost& host) : host_(host) {}

        std::uint32_t self() const override { return static_cast<std::uint32_t>(host_.address()); }
        void log(std::string_view line) override { host_.log(line); }

        std::optional<std::string> getenv(std::string_view key) const override {
            return host_.node().settings().find(key);
        }

        bool send(std::uint32_t address, const Values& values) override {
            PackWriter writer;
            for (const Value& value : values) write_value(writer, value);
            return host_.send(static_cast<Address>(address), MessageType::lua, 0, writer.bytes());
        }

        void after(Milliseconds delay, std::function<void()> callback) override {
            do {
                last_timer_ = last_timer_ % INT32_MAX + 1;
            } while (host_.timers_.contains(last_timer_));
            host_.timers_.emplace(last_timer_, std::move(callback));
            host_.set_timer(delay, last_timer_);
        }

    private:
        NativeHost& host_;
        Session last_timer_ = 0;
    };

    Factory factory_;
    std::string arguments_;
    HostContext context_{*this};
    std::map<Session, std::function<void()>> timers_;
    std::unique_ptr<native::Service> service_;
};

/// A module is never unloaded, so a node never mixes two builds of it.
void* open_module(const std::string& path, int scope) {
    if (void* module = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | scope)) return module;
    const std::string_view cause = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps it for each thread
    const bool lacks_symbol = cause.find("undefined symbol") != std::string_view::npos;
    throw Error("cannot launch {}: {}{}", path, cause,
                lacks_symbol ? " (docs/from-skynet.md lists the functions of Skynet that Skyloom has)" : "");
}

template <typename Function>
void find_function(void* module, const std::string& name, Function*& function) {
    function = reinterpret_cast<Function*>(dlsym(module, name.c_str()));
}

}  // namespace

std::unique_ptr<Service> load_native_service(const lua::Library& library, native::CApi& c_api, std::string_view line) {
    const std::string name(line.substr(0, line.find(' ')));
    const auto arguments =
        name.size() < line.size() ? std::optional<std::string>(line.substr(name.size() + 1)) : std::nullopt;
    const std::string path = library.find_native_service(name);
    void* module = open_module(path, RTLD_LOCAL);
    Factory factory = nullptr;
    find_function(module, "skyloom_service_1", factory);
    if (factory != nullptr) return std::make_unique<NativeHost>(factory, arguments.value_or(""));

    // The functions of the C service "game.map" start with "map".
    const std::string prefix = name.substr(name.rfind('.') + 1);
    native::CService::Module functions{};
    find_function(module, prefix + "_create", functions.create);
    find_function(module, prefix + "_init", functions.init);
    find_function(module, prefix + "_release", functions.release);
    find_function(module, prefix + "_signal", functions.signal);
    if (functions.init == nullptr) {
        throw Error(
            "cannot launch {}: it is no service, since it has neither the function {}_init nor the SKYLOOM_SERVICE of "
            "this version's <skyloom/service.h>",
            path, prefix);
    }
    // Modules that are loaded later may call a C service's functions.
    open_module(path, RTLD_GLOBAL);
    return std::make_unique<native::CService>(c_api, name, functions, arguments);
}

}  // namespace skyloom
