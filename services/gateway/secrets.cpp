#include "services/gateway/secrets.h"

#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <sched.h>

#include <sstream>

#include "framework/core/text/error.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/loading/runtime.h"

namespace skyloom::gateway {

namespace {

using Digest = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

/// Scrypt's N, r and p. Each hash is stored with its own, so these can be raised. They take 32 MiB, and are the
/// least that OWASP allows with that much memory.
struct Cost {
    std::uint64_t n = std::uint64_t{1} << 15;
    std::uint64_t r = 8;
    std::uint64_t p = 3;

    std::uint64_t work() const { return n * r * p; }
};

constexpr std::uint64_t max_scrypt_memory = std::uint64_t{256} << 20;

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

std::string to_hex(std::span<const unsigned char> bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

std::string random_hex(std::uint8_t size) {
    std::vector<unsigned char> bytes(size);
    if (RAND_priv_bytes(bytes.data(), size) != 1) throw Error("the system gives no random bytes");
    return to_hex(bytes);
}

std::string digest(std::string_view token) {
    Digest bytes{};
    if (SHA256(bytes_of(token), token.size(), bytes.data()) == nullptr) throw Error("SHA-256 failed");
    return {bytes.begin(), bytes.end()};
}

/// The stored form: "scrypt N r p salt key".
std::string hash(std::string_view password, Cost cost, std::string_view salt) {
    Digest key{};
    if (EVP_PBE_scrypt(password.data(), password.size(), bytes_of(salt), salt.size(), cost.n, cost.r, cost.p,
                       max_scrypt_memory, key.data(), key.size()) != 1) {
        throw Error("scrypt failed with N = {}, r = {} and p = {}", cost.n, cost.r, cost.p);
    }
    return fmt::format("scrypt {} {} {} {} {}", cost.n, cost.r, cost.p, salt, to_hex(key));
}

std::string new_hash(std::string_view password) { return hash(password, {}, random_hex(16)); }

/// Writes whether the password matches or, in place of true, a new hash if the stored one is too cheap.
void compare_hash(std::string_view password, const std::string& stored, PackWriter& answer) {
    std::istringstream fields(stored);
    std::string scheme;
    std::string salt;
    Cost cost;
    if (!(fields >> scheme >> cost.n >> cost.r >> cost.p >> salt) || scheme != "scrypt") {
        throw Error("the stored password hash has an unknown form");
    }
    const std::string made = hash(password, cost, salt);
    const bool matches = made.size() == stored.size() && CRYPTO_memcmp(made.data(), stored.data(), made.size()) == 0;
    const Cost usual;
    if (cost.work() < usual.work() && matches) {
        answer.string(new_hash(password));
        return;
    }
    // A wrong guess must take as long as one for an unknown name, or its speed would reveal that the name exists.
    if (cost.work() < usual.work()) hash(password, {.p = usual.p - cost.work() / (usual.n * usual.r)}, salt);
    answer.boolean(matches);
}

/// Half of this process's cores, so that a storm of logins leaves the rest to the players.
int hashing_threads() {
    cpu_set_t cores{};
    sched_getaffinity(0, sizeof cores, &cores);
    return std::max(CPU_COUNT(&cores) / 2, 1);
}

lua::AwaitReply hash_password(lua_State* L, lua::Context<Secrets> secrets, std::string_view password) {
    const Caller caller = lua::expect_reply(L);
    secrets->hash_later(caller,
                        [password = std::string(password)](PackWriter& answer) { answer.string(new_hash(password)); });
    return {};
}

lua::AwaitReply check_password(lua_State* L, lua::Context<Secrets> secrets, std::string_view password,
                               std::string_view stored) {
    const Caller caller = lua::expect_reply(L);
    secrets->hash_later(caller, [password = std::string(password), stored = std::string(stored)](PackWriter& answer) {
        compare_hash(password, stored, answer);
    });
    return {};
}

constexpr std::array secrets_table{
    luaL_Reg{"random_hex", lua::bind<random_hex>},
    luaL_Reg{"digest", lua::bind<digest>},
    luaL_Reg{"hash_password", lua::bind<hash_password>},
    luaL_Reg{"check_password", lua::bind<check_password>},
};

}  // namespace

Secrets::Secrets(Node& node, lua::Runtime& runtime) : node_(node) {
    runtime.add_module("skyloom.internal.gateway.secrets", secrets_table, this);
}

Secrets::~Secrets() { closing_ = true; }

void Secrets::hash_later(Caller caller, std::function<void(PackWriter&)> work) {
    std::call_once(started_, [this] { threads_ = node_.executor().make_job_queue("passwords", hashing_threads()); });
    threads_->post([this, caller, work = std::move(work)] {
        try {
            PackWriter answer;
            if (!closing_) work(answer);
            node_.reply(caller.address, caller, answer.bytes());
        } catch (const std::exception& error) {
            node_.fail(caller.address, caller, error.what());
        }
    });
}

}  // namespace skyloom::gateway
