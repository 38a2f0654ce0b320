#include "services/db/postgres/cells.h"

#include <memory>

#include "services/db/sql/columns.h"

namespace skyloom::db::postgres {

namespace {

namespace type {

constexpr Oid boolean = 16, bytea = 17, int8 = 20, int2 = 21, int4 = 23, float4 = 700, float8 = 701, numeric = 1700;

}  // namespace type

template <typename Number>
Cell number_in(std::string_view text) {
    const std::optional<Number> number = sql::parse<Number>(text);
    return number ? Cell(*number) : Cell(text);
}

Cell decimal_cell(std::string_view text, bool is_rounded) {
    const bool is_finite = text.find_first_of("IN") == std::string_view::npos;
    if (!is_finite || (is_rounded && text.find('.') != std::string_view::npos)) return number_in<double>(text);
    return sql::exact_number(text).value_or(text);
}

}  // namespace

std::vector<Oid> signature_of(std::span<const Cell> cells) {
    std::vector<Oid> types;
    types.reserve(cells.size());
    for (const Cell& cell : cells) {
        types.push_back(std::holds_alternative<std::int64_t>(cell) ? type::int8
                        : std::holds_alternative<double>(cell)     ? type::float8
                        : std::holds_alternative<Flag>(cell)       ? type::boolean
                                                                   : 0);
    }
    return types;
}

bool is_decimal(Oid oid) { return oid == type::numeric; }

Parameters::Parameters(std::span<const Cell> cells, std::span<const Oid> types)
    : values(cells.size()), sizes(cells.size()), formats(cells.size()) {
    for (std::size_t index = 0; index < cells.size(); ++index) {
        const Cell& cell = cells[index];
        const auto* text = std::get_if<std::string_view>(&cell);
        const auto* blob = std::get_if<Blob>(&cell);
        if (text != nullptr || blob != nullptr) {
            const std::string_view bytes = text != nullptr ? *text : blob->bytes;
            if (types[index] == type::bytea) {
                values[index] = bytes.empty() ? "" : bytes.data();
                sizes[index] = static_cast<int>(bytes.size());
                formats[index] = 1;
            } else if (bytes.find('\0') == std::string_view::npos) {
                values[index] = texts.emplace_back(bytes).c_str();
            } else {
                throw Error("parameter {} holds a zero byte, so it needs a BYTEA", index + 1);
            }
        } else if (const auto* integer = std::get_if<std::int64_t>(&cell)) {
            values[index] = texts.emplace_back(std::to_string(*integer)).c_str();
        } else if (const auto* real = std::get_if<double>(&cell)) {
            values[index] = texts.emplace_back(fmt::format("{}", *real)).c_str();
        } else if (const auto* flag = std::get_if<Flag>(&cell)) {
            values[index] = flag->value ? "1" : "0";
        }
    }
}

void read_row(const PGresult* result, const std::vector<bool>& rounded, bool with_flags, const RowReader& read) {
    std::vector<std::string_view> names;
    std::vector<Cell> cells;
    std::vector<std::unique_ptr<unsigned char, decltype(&PQfreemem)>> blobs;
    for (int column = 0; column < PQnfields(result); ++column) {
        names.emplace_back(PQfname(result, column));
        const std::string_view text(PQgetvalue(result, 0, column), PQgetlength(result, 0, column));
        const Oid oid = PQftype(result, column);
        if (PQgetisnull(result, 0, column) != 0) {
            cells.emplace_back();
        } else if (oid == type::int8 || oid == type::int4 || oid == type::int2) {
            cells.push_back(number_in<std::int64_t>(text));
        } else if (oid == type::numeric) {
            cells.push_back(decimal_cell(text, cells.size() < rounded.size() && rounded[cells.size()]));
        } else if (oid == type::float8 || oid == type::float4) {
            cells.push_back(number_in<double>(text));
        } else if (oid == type::boolean) {
            cells.push_back(with_flags ? Cell(Flag{text == "t"}) : Cell(std::int64_t{text == "t" ? 1 : 0}));
        } else if (oid == type::bytea) {
            std::size_t size = 0;
            blobs.emplace_back(PQunescapeBytea(reinterpret_cast<const unsigned char*>(text.data()), &size), PQfreemem);
            if (!blobs.back()) throw std::bad_alloc();
            cells.emplace_back(Blob{{reinterpret_cast<const char*>(blobs.back().get()), size}});
        } else {
            cells.emplace_back(text);
        }
    }
    read({names, cells});
}

}  // namespace skyloom::db::postgres
