#include "services/db/sql/assignments.h"

#include <algorithm>

namespace skyloom::db::sql {

namespace {

class AssignmentFinder {
public:
    AssignmentFinder(const Tokens& tokens, const ColumnsOf& columns_of) : tokens_(tokens), columns_of_(columns_of) {}

    std::vector<Assignment> run() && {
        for (std::size_t at = 0; at < tokens_.size(); ++at) {
            const Token& token = tokens_[at];
            const Token& before = tokens_[at - 1];
            const std::size_t next = at + (tokens_[at + 1].is("OR") ? 3 : 1);
            if (token.is_any({"INSERT", "REPLACE"}) && !before.is("OR") && tokens_[next].is("INTO")) {
                insert(table(next + 1));
            } else if (token.is("INSERT") && before.is("THEN")) {
                insert(next);
            } else if (token.is("MERGE") && tokens_[next].is("INTO")) {
                table(next + 1);
            } else if (token.is("UPDATE") && !before.is_any({"DO", "FOR", "KEY", "THEN", ".", "AS"})) {
                table(tokens_[next].is("ONLY") ? next + 1 : next);
            } else if (token.is("SET")) {
                for (const Range item : tokens_.list(at + 1)) set_item(item);
            }
        }
        return std::move(found_);
    }

private:
    /// Loads the table's columns, and returns the position after its name and alias.
    std::size_t table(std::size_t first) {
        std::size_t end = first + 1;
        while (tokens_[end].is(".")) end += 2;
        columns_ = tokens_[end - 1].is_name() ? columns_of_({first, end}) : std::vector<Column>();
        return tokens_[end].is("AS") ? end + 2 : end;
    }

    /// Returns null for a name that is not a whole column of the table.
    std::vector<const Column*> named(const std::vector<Range>& names) const {
        std::vector<const Column*> columns;
        columns.reserve(names.size());
        for (const Range name : names) {
            const auto found = std::ranges::find(columns_, tokens_[name.first].name, &Column::name);
            columns.push_back(name.size() == 1 && found != columns_.end() ? &*found : nullptr);
        }
        return columns;
    }

    void add(const std::vector<const Column*>& columns, const std::vector<Range>& values) {
        for (std::size_t index = 0; index < std::min(columns.size(), values.size()); ++index) {
            if (tokens_[values[index].end - 1].is("*")) return;
            if (columns[index] != nullptr) found_.push_back({values[index], *columns[index]});
        }
    }

    bool opens_list(std::size_t at) const {
        return tokens_[at].is("(") && !tokens_[at + 1].is_any({"SELECT", "VALUES", "WITH", "("});
    }

    void set_item(Range item) {
        const bool is_row = tokens_[item.first].is("(");
        const std::size_t sign = (is_row ? tokens_.closing(item.first) : item.first) + 1;
        if (!tokens_[sign].is_any({"=", "=="}) || sign + 1 >= item.end) return;
        if (!is_row) return add(named({{item.first, sign}}), {{sign + 1, item.end}});
        if (opens_list(sign + 1)) add(named(tokens_.list(item.first + 1)), tokens_.list(sign + 2));
    }

    void insert(std::size_t at) {
        std::vector<const Column*> columns;
        if (opens_list(at)) {
            columns = named(tokens_.list(at + 1));
        } else {
            for (const Column& column : columns_) columns.push_back(&column);
        }
        const auto earlier = std::ssize(found_);
        bool merges_rows = false;
        for (const int depth = tokens_[at].depth; at < tokens_.size() && tokens_[at].depth >= depth; ++at) {
            const Token& token = tokens_[at];
            if (token.depth > depth) continue;
            if (token.is_any({"RETURNING", "WHEN"})) break;
            merges_rows = merges_rows || token.is_any({"DISTINCT", "EXCEPT", "INTERSECT", "UNION"});
            if (token.is("VALUES")) {
                for (std::size_t row = at + 1; tokens_[row].is("("); row = tokens_.closing(row) + 2) {
                    add(columns, tokens_.list(row + 1));
                    if (!tokens_[tokens_.closing(row) + 1].is(",")) break;
                }
            } else if (token.is("SELECT") && !tokens_[at + 2].is("ON")) {
                std::vector<Range> items = tokens_.select_items(at);
                for (Range& item : items) item = tokens_.without_alias(item);
                add(columns, items);
            } else if (token.is("ORDER") && merges_rows) {
                // The ORDER BY terms must repeat the items, so those cannot be wrapped in a check.
                const auto is_computed = [&](const Assignment& each) {
                    return tokens_[each.value.first].parameter < 0 || each.value.size() > 1;
                };
                found_.erase(std::remove_if(found_.begin() + earlier, found_.end(), is_computed), found_.end());
            }
        }
    }

    const Tokens& tokens_;
    const ColumnsOf& columns_of_;
    std::vector<Column> columns_;
    std::vector<Assignment> found_;
};

}  // namespace

bool StoredParameters::add(const Tokens& tokens, const Assignment& assignment) {
    const int parameter = tokens[assignment.value.first].parameter;
    if (assignment.value.size() != 1 || parameter < 0) return false;
    stored_.push_back({static_cast<std::size_t>(parameter), assignment.column});
    return true;
}

std::span<const Cell> StoredParameters::fit(std::span<const Cell> parameters) {
    if (stored_.empty()) return parameters;
    cells_.assign(parameters.begin(), parameters.end());
    for (auto& [parameter, column, buffer] : stored_) {
        if (parameter < cells_.size()) cells_[parameter] = sql::fit(parameters[parameter], column, buffer);
    }
    return cells_;
}

std::vector<Assignment> find_assignments(const Tokens& tokens, const ColumnsOf& columns_of) {
    return tokens.is_dml() ? AssignmentFinder(tokens, columns_of).run() : std::vector<Assignment>();
}

}  // namespace skyloom::db::sql
