// The dashboard's operations.
#include <fmt/format.h>

#include <boost/locale/encoding_utf.hpp>
#include <clocale>
#include <cwctype>
#include <map>
#include <memory>

#include "framework/core/text/utf8.h"
#include "services/db/operations/operations.h"

namespace skyloom::db {

namespace {

using boost::locale::conv::utf_to_utf;

constexpr wint_t last_cased_letter = 0x1FFFF;

std::string in_utf8(char32_t point) { return utf_to_utf<char>(&point, &point + 1); }

/// For each character of `text`, returns its upper-case and lower-case forms, including itself.
std::vector<std::vector<std::string>> spellings_of(std::string_view text) {
    const std::unique_ptr<std::remove_pointer_t<locale_t>, void (*)(locale_t)> unicode(
        newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr), freelocale);
    if (!unicode) throw Error("the system lacks the locale C.UTF-8");
    const auto fold = [&](wint_t point) { return towlower_l(towupper_l(point, unicode.get()), unicode.get()); };
    const std::u32string points = utf_to_utf<char32_t>(std::string(text));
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
