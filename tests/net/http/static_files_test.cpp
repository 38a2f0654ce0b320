// A folder served over HTTP.
#include "net/http/static_files.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <fstream>
#include <random>

#include "framework/core/text/error.h"
#include "tests/support/net_rig.h"

namespace skyloom::net {
namespace {

namespace fs = std::filesystem;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class StaticFiles : public WithFolder {
protected:
    void SetUp() override {
        WithFolder::SetUp();
        web = top / ".site" / "web";
        for (const char* file : {"index.html", "app.JS", "a b/游戏.txt", "a b/index.html", ".env", ".git/config",
                                 "../secret", "../web2/secret"}) {
            fs::create_directories((web / file).lexically_normal().parent_path());
            std::ofstream(web / file) << "text of " << file;
        }
        rig.serve("ws", {.http = static_files(rig.network, web)});
    }

    fs::path web;
    OnSockets rig;
};

TEST_F(StaticFiles, AreFoundByDecodedPathWithTheirTypes) {
    EXPECT_THAT(rig.get("/?v=1"), AllOf(HasSubstr("text/html"), EndsWith("\r\n\r\ntext of index.html")));
    EXPECT_THAT(rig.get("/app.JS"), HasSubstr("Content-Type: text/javascript"));
    EXPECT_THAT(rig.get("/a%20b/%E6%B8%B8%e6%88%8f.txt"), EndsWith("游戏.txt"));
    EXPECT_THAT(rig.get("/a%20b/"), EndsWith("a b/index.html"));
    EXPECT_THAT(rig.get("//a%20b?v=1"), AllOf(StartsWith("HTTP/1.1 301"), HasSubstr("Location: ./a%20b/?v=1\r\n")));
    EXPECT_THAT(rig.exchange("HEAD / HTTP/1.0\r\n\r\n"), AllOf(HasSubstr("Content-Length: 18"), EndsWith("\r\n\r\n")));
    EXPECT_THAT(rig.exchange("PUT / HTTP/1.0\r\n\r\n"), StartsWith("HTTP/1.1 405"));
    EXPECT_THROW(static_files(rig.network, web / "missing"), Error);
}

TEST_F(StaticFiles, HaveNoWayOutOfTheFolderNorToAHiddenFile) {
    fs::create_symlink("../secret", web / "out");
    fs::create_symlink("../web2", web / "beside");
    fs::create_symlink(".env", web / "hidden");
    fs::create_symlink("app.JS", web / "inside");
    ASSERT_EQ(mkfifo((web / "pipe").c_str(), 0600), 0);
    const std::string absolute = "/" + (web.parent_path() / "secret").string();
    for (const char* target : {"/../secret", "/%2e%2e/secret", "/%2e%2e%2fsecret", "/a%20b/../../secret",
                               "/..%5csecret", "/%252e%252e/secret", "/out", "/beside/secret", "/beside", "/hidden",
                               "/.env", "/%2eenv", "/.git/config", "/pipe", "/missing", "/app.JS/", absolute.c_str()}) {
        EXPECT_THAT(rig.get(target), StartsWith("HTTP/1.1 404")) << target;
    }
    for (const char* target : {"/index.html%00.png", "/%", "/%2", "/%zz", "/%-1", "../secret"}) {
        EXPECT_THAT(rig.get(target), StartsWith("HTTP/1.1 400")) << target;
    }
    EXPECT_THAT(rig.get("/inside"), EndsWith("text of app.JS"));
}

TEST_F(StaticFiles, AreTheSameHoweverAPathIsEscapedAndNeverPrivate) {
    const std::array<std::string_view, 8> steps{"/", "/a b", "/", "/..", "/.", "/.git", "/web2", "/%"};
    const std::array<std::string_view, 5> names{"/index.html", "/游戏.txt", "/secret", "/config", "/.env"};
    std::mt19937 random(1);
    int found = 0;
    for (int round = 0; round < 300; ++round) {
        std::string path;
        for (auto left = random() % 3; left > 0; --left) path += steps.at(random() % steps.size());
        path += names.at(random() % names.size());
        std::string target = "/";
        for (const unsigned char byte : path.substr(1)) {
            const bool is_escaped = byte == ' ' || byte == '%' || random() % 3 == 0;
            target += is_escaped ? fmt::format("%{:02x}", byte) : std::string(1, static_cast<char>(byte));
        }
        const std::string name = fs::path(path).relative_path().lexically_normal();
        const bool is_public = path.find("/.") == std::string::npos && fs::exists(web / name);
        found += is_public ? 1 : 0;
        ASSERT_THAT(rig.get(target), EndsWith(is_public ? "text of " + name : "There is no such file.\n")) << target;
    }
    EXPECT_GT(found, 20);
}

TEST_F(StaticFiles, AreNotSentAgainUntilTheyChange) {
    const std::string first = rig.get("/");
    const std::size_t tag = first.find('"');
    const std::string condition = "If-None-Match: " + first.substr(tag, first.find('\n', tag) + 1 - tag);
    EXPECT_THAT(rig.get("/", condition), AllOf(StartsWith("HTTP/1.1 304"), EndsWith("\r\n\r\n")));
    std::ofstream(web / "index.html") << "new";
    EXPECT_THAT(rig.get("/", condition), EndsWith("new"));
}

TEST_F(StaticFiles, ComeInPartUnlessTheClientHasPartsOfAnotherVersion) {
    std::string song;
    for (int line = 0; line < 50000; ++line) song += fmt::format("{:09}\n", line);
    std::ofstream(web / "song.ogg") << song;
    const std::string part = rig.get("/song.ogg", "Range: bytes=15-400000\r\n");
    EXPECT_THAT(part.substr(0, 400), AllOf(StartsWith("HTTP/1.1 206"), HasSubstr("Range: bytes 15-400000/500000\r\n")));
    EXPECT_TRUE(part.substr(part.find("\r\n\r\n") + 4) == song.substr(15, 399986));
    EXPECT_THAT(rig.get("/song.ogg", "Range: bytes=500000-\r\n"),
                AllOf(StartsWith("HTTP/1.1 416"), HasSubstr("Content-Range: bytes */500000\r\n")));

    const std::string whole = rig.get("/");
    EXPECT_THAT(whole, HasSubstr("Accept-Ranges: bytes\r\n"));
    const std::size_t tag = whole.find('"');
    const std::string rest = "Range: bytes=-4\r\nIf-Range: " + whole.substr(tag, whole.find('\n', tag) + 1 - tag);
    EXPECT_THAT(rig.get("/", rest), EndsWith("\r\n\r\nhtml"));
    std::ofstream(web / "index.html") << "a new page";
    EXPECT_THAT(rig.get("/", rest), AllOf(StartsWith("HTTP/1.1 200"), EndsWith("a new page")));
}

TEST_F(StaticFiles, ComeInOrderOnOneConnectionEvenPastItsUnsentLimitAndThenItCanUpgrade) {
    std::string large;
    for (int line = 0; large.size() < std::size_t{12} << 20; ++line) large += fmt::format("{:0999}\n", line);
    std::ofstream(web / "large") << large;
    const std::string got =
        rig.exchange("GET /large HTTP/1.1\r\nHost: a\r\n\r\nGET /app.JS HTTP/1.1\r\nHost: a\r\n\r\n" +
                     std::string(upgrade) + std::string("\x88\x80\0\0\0\0", 6));
    const std::size_t body = got.find("\r\n\r\n") + 4;
    ASSERT_TRUE(got.compare(body, large.size(), large) == 0);
    EXPECT_THAT(got.substr(body + large.size()), HasSubstr("text of app.JSHTTP/1.1 101"));
}

}  // namespace
}  // namespace skyloom::net
