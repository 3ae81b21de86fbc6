#include "agent/unwind/elf/qualify.h"

#include <dwarf.h>

#include "common/base/text.h"
#include "common/stack/demangle.h"

enum {
    MAX_DEPTH = 32
};

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;

    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* Only the declaration lies within the scopes that name a function. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
    for (int i = 0; i < MAX_DEPTH; i++) {
        Dwarf_Attribute link;
        Dwarf_Die next;

        if (!dwarf_attr(&die, DW_AT_abstract_origin, &link) &&
            !dwarf_attr(&die, DW_AT_specification, &link))
            break;
        if (!dwarf_formref_die(&link, &next))
            break;
        die = next;
    }
    return die;
}

/* Moves scope to its child that is or holds the entry at offset. */
static bool descend(Dwarf_Die *scope, Dwarf_Off offset)
{
    Dwarf_Die next;

    if (dwarf_child(scope, &next) != 0)
        return false;
    do
        *scope = next;
    while (dwarf_siblingof(scope, &next) == 0 &&
           dwarf_dieoffset(&next) <= offset);
    return true;
}

static const char *scope_name(Dwarf_Die *scope)
{
    const char *name = dwarf_diename(scope);

    switch (dwarf_tag(scope)) {
    case DW_TAG_namespace:
        return name ? name : "(anonymous namespace)";
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        return name ? name : "{unnamed type}";
    case DW_TAG_module:
        return name;
    default:
        return NULL;
    }
}

static const char *prefix_of(Dwarf_Die *function, struct arena *arena)
{
    Dwarf_Die declaration = declaration_of(*function);
    Dwarf_Off offset = dwarf_dieoffset(&declaration);
    const char *prefix = "";
    Dwarf_Die scope;

    if (!dwarf_diecu(&declaration, &scope, NULL, NULL))
        return prefix;
    for (int i = 0; i < MAX_DEPTH && descend(&scope, offset) &&
                    dwarf_dieoffset(&scope) < offset;
         i++) {
        const char *name = scope_name(&scope);

        if (name)
            prefix = arena_printf(arena, "%s%s::", prefix, name);
    }
    return prefix;
}

const char *qualify_function(Dwarf_Die *function, struct arena *arena)
{
    const char *linkage = text_of(function, DW_AT_linkage_name);
    const char *name = text_of(function, DW_AT_name);

    if (!linkage)
        linkage = text_of(function, DW_AT_MIPS_linkage_name);
    /* This way a function has one name, whether it is inlined or not. */
    if (linkage && text_starts_with(linkage, "_Z"))
        return arena_take(arena, demangle(linkage, false));
    if (!name)
        return NULL;
    return arena_printf(arena, "%s%s", prefix_of(function, arena),
                        arena_take(arena, demangle(name, false)));
}
