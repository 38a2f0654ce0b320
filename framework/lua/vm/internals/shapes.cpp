#include "framework/lua/vm/internals/shapes.h"

#include <algorithm>
#include <span>
#include <vector>

#include "framework/lua/vm/internals/lua_headers.h"

namespace skyloom::lua {

namespace {

/// A table that a chunk makes, and the fields that it sets while the table is in its register.
struct Filling {
    Instruction* maker = nullptr;
    std::vector<const TValue*> names;
    unsigned functions = 0;
};

template <typename Visit>
void each_filling(const Proto& chunk, Visit visit) {
    std::vector<Filling> registers(MAXARG_A + 1);
    const auto finish = [&](Filling& table, Instruction* next_maker) {
        if (table.maker != nullptr) visit(table);
        table = {next_maker};
    };
    int closure = -1;
    int text = -1;
    const TValue* loaded = nullptr;
    for (Instruction& instruction : std::span(chunk.code, chunk.sizecode)) {
        const OpCode code = GET_OPCODE(instruction);
        const int target = GETARG_A(instruction);
        Filling& table = registers.at(target);
        // Past 256 constants, a field's name comes through a register.
        if (code == OP_SETFIELD || (code == OP_SETTABLE && GETARG_B(instruction) == text)) {
            table.names.push_back(code == OP_SETFIELD ? &chunk.k[GETARG_B(instruction)] : loaded);
            table.functions += GETARG_k(instruction) == 0 && GETARG_C(instruction) == closure ? 1 : 0;
        } else if (code == OP_SETTABLE || code == OP_SETI) {
            table = {};  // In spare nodes, the items of a list would lose their order.
        } else if (testAMode(code) != 0) {
            finish(table, code == OP_NEWTABLE ? &instruction : nullptr);
        }
        closure = code == OP_CLOSURE ? target : -1;
        if (code == OP_LOADK) loaded = &chunk.k[GETARG_Bx(instruction)];
        if (code != OP_CLOSURE) text = code == OP_LOADK && ttisstring(loaded) ? target : -1;
    }
    for (Filling& table : registers) finish(table, nullptr);
}

/// No collector lists a shared prototype, so its `gclist` is free for the first of these.
struct Shape {
    const Instruction* maker;
    const Shape* next;
    Table table;
};

void lay_out(lua_State* L, Table& table, const Filling& filling, std::pmr::polymorphic_allocator<> memory) {
    table.tt = LUA_VTABLE;
    table.lsizenode = GETARG_B(*filling.maker) - 1;
    const std::size_t size = sizenode(&table);
    const std::span nodes(memory.allocate_object<Node>(size), size);
    std::ranges::fill(nodes, Node{});
    table.node = nodes.data();
    table.lastfree = nodes.data() + size;
    for (const TValue* name : std::span(filling.names).first(std::min(size, filling.names.size()))) {
        // The collector does not mark the key of an empty entry, so only names that are never freed will do.
        TValue present = *name;
        if (!isshared(gcvalue(name))) luaH_set(L, &table, name, &present);
    }
    for (Node& node : nodes) setempty(gval(&node));
}

}  // namespace

void presize_modules(lua_State* L) {
    each_filling(*getproto(value_at(L, -1)), [](const Filling& table) {
        constexpr unsigned several = 4;
        if (table.functions < several) return;
        SETARG_B(*table.maker, std::max(luaO_ceillog2(table.names.size()) + 1, GETARG_B(*table.maker)));
    });
}

void add_shapes(lua_State* L, Proto& chunk, std::pmr::memory_resource& memory) {
    // A file of data has tables without number, and each would search the list.
    int shapes_left = 16;
    each_filling(chunk, [&](const Filling& filling) {
        if (GETARG_B(*filling.maker) <= luaO_ceillog2(LUAI_MINSHAPE) || shapes_left-- <= 0) return;
        std::pmr::polymorphic_allocator<> allocator(&memory);
        auto* shape = allocator.new_object<Shape>(Shape{filling.maker, reinterpret_cast<Shape*>(chunk.gclist), {}});
        lay_out(L, shape->table, filling, allocator);
        chunk.gclist = as_object(shape);
    });
}

}  // namespace skyloom::lua

void luai_shapetable(const Proto* p, const Instruction* maker, Table* t) {
    const auto* shape = reinterpret_cast<const skyloom::lua::Shape*>(p->gclist);
    while (shape != nullptr && shape->maker != maker) shape = shape->next;
    if (shape == nullptr) return;
    std::copy_n(shape->table.node, sizenode(t), t->node);
    t->lastfree = t->node + (shape->table.lastfree - shape->table.node);
}
