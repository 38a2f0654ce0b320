// The dashboard's operations.
#include <fmt/format.h>

#include <clocale>
#include <cwctype>
#include <map>
#include <memory>

#include "framework/core/text/utf8.h"
#include "services/db/operations/operations.h"

namespace skyloom::db {

namespace {

constexpr wint_t last_cased_letter = 0x1FFFF;

std::vector<wint_t> code_points(std::string_view text) {
    std::vector<wint_t> points;
    for (const char each : text) {
        const auto byte = static_cast<unsigned char>(each);
        if (continues_character(each)) {
            points.back() = points.back() << 6U | (byte & 0x3FU);
        } else {
            points.push_back(byte < 0x80 ? byte : byte & (byte < 0xE0 ? 0x1FU : byte < 0xF0 ? 0x0FU : 0x07U));
        }
    }
    return points;
}

std::string in_utf8(wint_t point) {
    if (point < 0x80) return {static_cast<char>(point)};
    const unsigned rest = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    std::string text{static_cast<char>(0xFF80U >> rest | point >> 6 * rest)};
    for (unsigned left = rest; left > 0; --left) text += static_cast<char>(0x80U | (point >> 6 * (left - 1) & 0x3FU));
    return text;
}

/// For each character of `text`, returns its upper-case and lower-case forms, including itself.
std::vector<std::vector<std::string>> spellings_of(std::string_view text) {
    const std::unique_ptr<std::remove_pointer_t<locale_t>, void (*)(locale_t)> unicode(
        newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr), freelocale);
    if (!unicode) throw Error("the system lacks the locale C.UTF-8");
    const auto fold = [&](wint_t point) { return towlower_l(towupper_l(point, unicode.get()), unicode.get()); };
    const std::vector<wint_t> points = code_points(text);
    std::map<wint_t, std::vector<std::string>> by_fold;
    for (const wint_t point : points) by_fold[fold(point)];
    for (wint_t point = 1; point <= last_cased_letter; ++point) {
        if (const auto found = by_fold.find(fold(point)); found != by_fold.end()) {
            found->second.push_back(in_utf8(point));
        }
    }
    std::vector<std::vector<std::string>> spellings;
    spellings.reserve(points.size());
    for (const wint_t point : points) {
        spellings.push_back(point > last_cased_letter ? std::vector{in_utf8(point)} : by_fold[fold(point)]);
    }
    return spellings;
}

/// Returns a GLOB pattern or a regular expression. It spells out each case, because SQLite knows only those of ASCII,
/// and PostgreSQL only those of the database's locale.
std::string pattern_for(std::string_view part, Dialect dialect) {
    std::string pattern;
    for (const std::vector<std::string>& spellings : spellings_of(part)) {
        const std::string& first = spellings.front();
        if (dialect == Dialect::sqlite) {
            const bool plain = spellings.size() == 1 && first.find_first_of("*?[") == std::string::npos;
            pattern += plain ? first : fmt::format("[{}]", fmt::join(spellings, ""));
        } else if (spellings.size() > 1) {
            pattern += fmt::format("(?:{})", fmt::join(spellings, "|"));
        } else {
            pattern += first.find_first_of(R"(\^$.|?*+()[]{})") == std::string::npos ? first : '\\' + first;
        }
    }
    return dialect == Dialect::sqlite ? '*' + pattern + '*' : pattern;
}

/// (a part of a name in any case, how many at most) -> players..., those with the shortest names first
void find_names(Call& call) {
    const std::string_view part = call.arguments.string();
    if (!is_utf8(part) || part.find('\0') != std::string_view::npos) return;
    const Dialect dialect = call.engine.dialect();
    const std::string pattern = pattern_for(part, dialect);
    call.engine.run(fmt::format("SELECT player FROM skyloom_credentials WHERE name {} ? "
                                "ORDER BY length(name), name LIMIT ?",
                                dialect == Dialect::sqlite ? "GLOB" : "~"),
                    {std::string_view(pattern), call.arguments.integer()}, as_results(call));
}

/// (sql that only reads, parameters...) -> rows
void report(Call& call) { find_operation("query").run(call); }

}  // namespace

const std::initializer_list<Operation> report_operations{
    {"find_names", false, find_names, Queue::reports},
    {"report", false, report, Queue::reports},
};

}  // namespace skyloom::db
