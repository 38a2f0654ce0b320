// Game clients reproduce these bit for bit. Single DES and MD5's bare block function are in OpenSSL's 1.1 API only.
#define OPENSSL_API_COMPAT 10101

#include "services/skynet/crypt.h"

#include <openssl/des.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/md5.h>
#include <openssl/rand.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "framework/core/text/error.h"
#include "framework/lua/binding/binding.h"

namespace skyloom::crypt {

namespace {

using lua::bind;
using Bytes = std::string_view;

static_assert(std::endian::native == std::endian::little, "8-byte values are copied to and from numbers");
constexpr std::size_t block_size = 8;

const unsigned char* raw(Bytes bytes) { return reinterpret_cast<const unsigned char*>(bytes.data()); }
unsigned char* writable(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

std::uint64_t number_of(Bytes bytes) {
    if (bytes.size() != block_size) throw Error("expected a value of 8 bytes, and got {} bytes", bytes.size());
    std::uint64_t number = 0;
    std::memcpy(&number, bytes.data(), block_size);
    return number;
}

std::string bytes_of(std::uint64_t number) { return {reinterpret_cast<const char*>(&number), block_size}; }

std::string bytes_of(std::uint32_t low, std::uint32_t high) { return bytes_of(std::uint64_t{high} << 32U | low); }

template <const EVP_MD* (*kind)()>
std::string digest(Bytes text) {
    std::string result(EVP_MD_get_size(kind()), '\0');
    if (EVP_Digest(text.data(), text.size(), writable(result), nullptr, kind(), nullptr) != 1) {
        throw Error("OpenSSL cannot compute {}", EVP_MD_get0_name(kind()));
    }
    return result;
}

template <const EVP_MD* (*kind)()>
std::string hmac(Bytes key, Bytes text) {
    std::string result(EVP_MD_get_size(kind()), '\0');
    if (!HMAC(kind(), key.data(), static_cast<int>(key.size()), raw(text), text.size(), writable(result), nullptr)) {
        throw Error("OpenSSL cannot compute the HMAC of {}", EVP_MD_get0_name(kind()));
    }
    return result;
}

std::string xor_bytes(Bytes text, Bytes key) {
    if (key.empty()) throw Error("cannot XOR with an empty key");
    std::string result(text);
    for (std::size_t i = 0; i < result.size(); ++i) result[i] = static_cast<char>(result[i] ^ key[i % key.size()]);
    return result;
}

std::string hex_encode(Bytes bytes) {
    constexpr Bytes digits = "0123456789abcdef";
    std::string text;
    text.reserve(bytes.size() * 2);
    for (const unsigned char byte : bytes) (text += digits[byte / 16]) += digits[byte % 16];
    return text;
}

std::string hex_decode(Bytes text) {
    if (text.size() % 2 != 0) throw Error("hex text needs an even number of digits, and this has {}", text.size());
    std::string bytes(text.size() / 2, '\0');
    for (std::size_t i = 0; i < text.size(); ++i) {
        const int digit = OPENSSL_hexchar2int(raw(text)[i]);
        if (digit < 0) throw Error("byte {} of the hex text is no hex digit", i + 1);
        bytes[i / 2] = static_cast<char>(bytes[i / 2] * 16 + digit);
    }
    return bytes;
}

int base64_size(Bytes bytes) {
    if (bytes.size() > INT_MAX / 2) throw Error("{} bytes are too many for base64", bytes.size());
    return static_cast<int>(bytes.size());
}

std::string base64_encode(Bytes bytes) {
    std::string text((bytes.size() + 2) / 3 * 4, '\0');
    EVP_EncodeBlock(writable(text), raw(bytes), base64_size(bytes));
    return text;
}

/// Skips characters outside the alphabet, such as line breaks, and supplies missing padding.
std::string base64_decode(Bytes text) {
    std::string clean;
    std::copy_if(text.begin(), text.end(), std::back_inserter(clean), [](char c) {
        return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z') || (c >= '/' && c <= '9') || c == '+' || c == '=';
    });
    clean.append((4 - clean.size() % 4) % 4, '=');
    std::string bytes;
    // Padding ends a run, and texts that were joined have several.
    for (Bytes rest = clean; !rest.empty();) {
        const std::size_t digits = std::min(rest.find('='), rest.size());
        const Bytes run = rest.substr(0, digits / 4 * 4 + 4);
        const std::size_t padding = run.size() - digits;
        if (padding > 2 || run.find_first_not_of('=', digits) != Bytes::npos) throw Error("invalid base64 text");
        const std::size_t start = bytes.size();
        bytes.resize(start + run.size() / 4 * 3);
        if (EVP_DecodeBlock(writable(bytes) + start, raw(run), base64_size(run)) < 0)
            throw Error("invalid base64 text");
        bytes.resize(bytes.size() - padding);
        rest.remove_prefix(run.size());
    }
    return bytes;
}

enum class Padding : std::int64_t { iso7816_4, pkcs7 };

std::string padding_of(std::size_t size, std::optional<Padding> kind) {
    switch (kind.value_or(Padding::iso7816_4)) {
        case Padding::iso7816_4: return '\x80' + std::string(size - 1, '\0');
        case Padding::pkcs7: return std::string(size, static_cast<char>(size));
    }
    throw Error("there is no padding mode {}: use one of crypt.padding", static_cast<std::int64_t>(*kind));
}

void run_des(Bytes key, std::string& blocks, int direction) {
    auto key_block = std::bit_cast<std::array<unsigned char, block_size>>(number_of(key));
    DES_key_schedule schedule;
    DES_set_key_unchecked(reinterpret_cast<DES_cblock*>(key_block.data()), &schedule);
    for (std::size_t at = 0; at < blocks.size(); at += block_size) {
        auto* block = reinterpret_cast<DES_cblock*>(blocks.data() + at);
        DES_ecb_encrypt(block, block, &schedule, direction);
    }
}

std::string des_encode(Bytes key, Bytes text, std::optional<Padding> padding) {
    std::string blocks = std::string(text) + padding_of(block_size - text.size() % block_size, padding);
    run_des(key, blocks, DES_ENCRYPT);
    return blocks;
}

std::string des_decode(Bytes key, Bytes text, std::optional<Padding> padding) {
    if (text.empty() || text.size() % block_size != 0) {
        throw Error("DES text is a multiple of 8 bytes long, and this has {}", text.size());
    }
    std::string blocks(text);
    run_des(key, blocks, DES_DECRYPT);
    for (std::size_t size = 1; size <= block_size; ++size) {
        if (blocks.ends_with(padding_of(size, padding))) return blocks.substr(0, blocks.size() - size);
    }
    throw Error("the DES text has invalid padding: the key or the padding mode is wrong");
}

std::string random_key() {
    std::string key(block_size, '\0');
    while (number_of(key) == 0) {
        if (RAND_priv_bytes(writable(key), block_size) != 1) throw Error("OpenSSL has no random bytes");
    }
    return key;
}

std::string hash_key(Bytes text) {
    std::uint32_t low = 5381;
    std::uint32_t high = 1315423911;
    for (const unsigned char byte : text) {
        low = low * 33 + byte;
        high ^= (high << 5U) + byte + (high >> 2U);
    }
    return bytes_of(low, high);
}

/// MD5's 64 steps over one block, without the state that the block function adds back at its end.
std::string hmac64(Bytes x, Bytes y) {
    const std::string words = bytes_of(std::rotl(number_of(x), 32)) + bytes_of(std::rotl(number_of(y), 32));
    MD5_CTX before;
    MD5_Init(&before);
    MD5_CTX after = before;
    MD5_Transform(&after, raw(words + words + words + words));
    return bytes_of((after.C - before.C) ^ (after.D - before.D), (after.A - before.A) ^ (after.B - before.B));
}

std::string hmac64_md5(Bytes x, Bytes y) {
    const std::string pair = bytes_of(number_of(x)) + bytes_of(number_of(y));
    const std::string sum = digest<EVP_md5>(pair + pair + pair);
    return xor_bytes(sum.substr(0, block_size), sum.substr(block_size));
}

std::string hmac_hash(Bytes key, Bytes text) { return hmac64(hash_key(text), key); }

std::string dh_secret(Bytes public_key, Bytes private_key) {
    __extension__ using Wide = unsigned __int128;
    constexpr std::uint64_t prime = UINT64_MAX - 58;
    Wide square = number_of(public_key);
    std::uint64_t exponent = number_of(private_key);
    if (square == 0 || exponent == 0) throw Error("a key of the exchange cannot be zero");
    Wide power = 1;
    for (; exponent != 0; exponent /= 2, square = square * square % prime) {
        if (exponent % 2 != 0) power = power * square % prime;
    }
    return bytes_of(static_cast<std::uint64_t>(power));
}

std::string dh_exchange(Bytes private_key) {
    constexpr std::uint64_t generator = 5;
    return dh_secret(bytes_of(generator), private_key);
}

}  // namespace

std::span<const luaL_Reg> lua_functions() {
    static constexpr auto functions = std::to_array<luaL_Reg>({
        {"md5", bind<digest<EVP_md5>>},
        {"sha1", bind<digest<EVP_sha1>>},
        {"hmac_md5", bind<hmac<EVP_md5>>},
        {"hmac_sha1", bind<hmac<EVP_sha1>>},
        {"xor_str", bind<xor_bytes>},
        {"hexencode", bind<hex_encode>},
        {"hexdecode", bind<hex_decode>},
        {"base64encode", bind<base64_encode>},
        {"base64decode", bind<base64_decode>},
        {"desencode", bind<des_encode>},
        {"desdecode", bind<des_decode>},
        {"randomkey", bind<random_key>},
        {"hashkey", bind<hash_key>},
        {"hmac64", bind<hmac64>},
        {"hmac64_md5", bind<hmac64_md5>},
        {"hmac_hash", bind<hmac_hash>},
        {"dhexchange", bind<dh_exchange>},
        {"dhsecret", bind<dh_secret>},
    });
    return functions;
}

}  // namespace skyloom::crypt
