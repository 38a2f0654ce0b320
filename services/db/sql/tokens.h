// SQL cut into tokens, which can be changed and joined again.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "services/db/engine.h"

namespace skyloom::db::sql {

struct Token {
    enum class Kind { word, quoted_name, string, blob, number, parameter, symbol, end };

    Kind kind = Kind::end;
    /// The blanks and comments before it.
    std::string_view lead;
    std::string_view source;
    /// What `Tokens::text` puts in its place.
    std::string text;
    /// A word in capitals, or a symbol.
    std::string key;
    /// What a word or a quoted name names, in lower case unless the engine tells cases apart; or a string's content.
    std::string name;
    /// How many brackets and CASEs are around it.
    int depth = -1;
    /// Of a parameter, from 0. It is -1 in a statement that gives parameters names or numbers of its own.
    int parameter = -1;

    bool is(std::string_view wanted) const { return key == wanted; }
    bool is_any(std::initializer_list<std::string_view> wanted) const;
    bool is_name() const { return kind == Kind::word || kind == Kind::quoted_name; }
    /// An expression could end with it.
    bool ends_value() const;
};

/// The tokens from `first` up to `end`.
struct Range {
    std::size_t first = 0;
    std::size_t end = 0;

    std::size_t size() const { return end - first; }
};

/// It takes any text, valid or not, and keeps views of it. One thread.
class Tokens {
public:
    Tokens(std::string_view sql, Dialect dialect);

    std::size_t size() const { return tokens_.size() - 1; }
    /// Before the first and after the last there are tokens of the kind `end`.
    const Token& operator[](std::size_t index) const { return tokens_[std::min(index, size())]; }
    /// The first word.
    std::string_view verb() const;
    /// It only reads or changes rows.
    bool is_about_rows() const;

    /// The token that closes the bracket or the CASE at `open`.
    std::size_t closing(std::size_t open) const;
    /// The items of the list that starts at `first`, and ends with its bracket or, after a keyword, with the next
    /// clause.
    std::vector<Range> list(std::size_t first) const;
    /// An item of a SELECT without its alias, which is its last token if it has one.
    Range without_alias(Range item) const;
    std::string_view source(Range range) const;

    void replace(std::size_t index, std::string text) { tokens_[index].text = std::move(text); }
    void wrap(Range range, std::string_view before, std::string_view after);
    std::string text() const;

private:
    std::vector<Token> tokens_;
};

std::string in_lower_case(std::string_view text);
/// Between two `mark`s, with any inside it doubled.
std::string quote(std::string_view text, char mark = '"');

}  // namespace skyloom::db::sql
