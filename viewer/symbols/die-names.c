#include "viewer/symbols/die-names.h"

#include <dwarf.h>

#define MAX_REFERENCES 16 /* From a definition to its declaration; damage can make a loop. */

struct MvDieNames {
    MvNames *names;
    /* Both are keyed by where an entry is in memory, which is unique across files. */
    GHashTable *qualified;
    GHashTable *branches; /* → GArray of Branch: the children that have children. */
};

MvDieNames *mv_die_names_new(MvNames *names)
{
    MvDieNames *self = g_new0(MvDieNames, 1);
    self->names = names;
    self->qualified = g_hash_table_new(NULL, NULL);
    self->branches = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    return self;
}

void mv_die_names_free(MvDieNames *self)
{
    g_hash_table_unref(self->qualified);
    g_hash_table_unref(self->branches);
    g_free(self);
}

static gboolean move_to_origin(Dwarf_Die *die)
{
    Dwarf_Attribute reference;
    Dwarf_Die target;
    if (!dwarf_attr(die, DW_AT_abstract_origin, &reference) &&
        !dwarf_attr(die, DW_AT_specification, &reference))
        return FALSE;
    /* libdw 0.188 looks up DWARF 5's form in the wrong file. GNU's has the same bytes. */
    if (reference.form == DW_FORM_ref_sup4)
        reference.form = DW_FORM_GNU_ref_alt;
    if (reference.form == DW_FORM_ref_sup8 || !dwarf_formref_die(&reference, &target))
        return FALSE;
    *die = target;
    return TRUE;
}

const char *mv_die_string(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Die holder = *die;
    for (int i = 0; !dwarf_attr(&holder, name, &attribute); i++) {
        if (i == MAX_REFERENCES || !move_to_origin(&holder))
            return NULL;
    }
    return dwarf_formstring(&attribute);
}

const char *mv_die_names_demangled(MvDieNames *self, Dwarf_Die *function)
{
    const char *name = mv_die_string(function, DW_AT_linkage_name);
    if (!name)
        name = mv_die_string(function, DW_AT_MIPS_linkage_name);
    if (!name || !mv_name_is_mangled(name))
        return NULL;
    name = mv_names_demangle(self->names, name);
    return mv_name_is_mangled(name) ? NULL : name;
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
    for (int i = 0; i < MAX_REFERENCES && move_to_origin(&die); i++)
        continue;
    return die;
}

typedef struct {
    Dwarf_Die die;
    const char *end; /* Where its next sibling is; NULL if it is the last. */
} Branch;

static const GArray *branches_of(MvDieNames *self, Dwarf_Die *parent)
{
    GArray *branches = g_hash_table_lookup(self->branches, parent->addr);
    if (branches)
        return branches;
    branches = g_array_new(FALSE, FALSE, sizeof(Branch));
    Dwarf_Die child;
    for (gboolean more = dwarf_child(parent, &child) == 0; more;) {
        Branch branch = { .die = child };
        more = dwarf_siblingof(&child, &child) == 0;
        branch.end = more ? child.addr : NULL;
        if (dwarf_haschildren(&branch.die) > 0)
            g_array_append_val(branches, branch);
    }
    g_hash_table_insert(self->branches, parent->addr, branches);
    return branches;
}

/* Moves `ancestor` one level down towards `die`. Returns FALSE if it is the parent. */
static gboolean descend(MvDieNames *self, Dwarf_Die *ancestor, const Dwarf_Die *die)
{
    const GArray *branches = branches_of(self, ancestor);
    const char *position = die->addr;
    guint low = 0, high = branches->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if ((const char *)g_array_index(branches, Branch, middle).die.addr < position)
            low = middle + 1;
        else
            high = middle;
    }
    const Branch *branch = low ? &g_array_index(branches, Branch, low - 1) : NULL;
    if (!branch || (branch->end && branch->end <= position))
        return FALSE;
    *ancestor = branch->die;
    return TRUE;
}

/* What an entry adds to the names inside it, or NULL if nothing. */
static const char *own_name(Dwarf_Die *die)
{
    const char *name = mv_die_string(die, DW_AT_name);
    switch (dwarf_tag(die)) {
    case DW_TAG_namespace:
        return name ? name : "(anonymous namespace)";
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        return name ? name : "{unnamed type}";
    case DW_TAG_subprogram:
        return name;
    default:
        return NULL;
    }
}

/* Finds the nearest entry around `die` that adds to its name. */
static gboolean find_owner(MvDieNames *self, Dwarf_Die *die, Dwarf_Die *owner)
{
    Dwarf_Die ancestor;
    gboolean found = FALSE;
    if (!dwarf_diecu(die, &ancestor, NULL, NULL))
        return FALSE;
    for (int depth = 0; depth < MV_MAX_DIE_DEPTH && descend(self, &ancestor, die); depth++) {
        if (own_name(&ancestor)) {
            *owner = ancestor;
            found = TRUE;
        }
    }
    return found;
}

static char *qualify(MvDieNames *self, Dwarf_Die die, const char *name)
{
    GString *qualified = g_string_new(name);
    Dwarf_Die owner;
    for (int depth = 0; depth < MV_MAX_DIE_DEPTH && find_owner(self, &die, &owner); depth++) {
        const char *whole =
            dwarf_tag(&owner) == DW_TAG_subprogram ? mv_die_names_demangled(self, &owner) : NULL;
        g_string_prepend(qualified, "::");
        g_string_prepend(qualified, whole ? whole : own_name(&owner));
        if (whole)
            break;
        die = declaration_of(owner);
    }
    return g_string_free(qualified, FALSE);
}

static gboolean is_c(Dwarf_Die *die)
{
    Dwarf_Die unit;
    int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11;
}

const char *mv_die_names_get(MvDieNames *self, Dwarf_Die *function)
{
    const char *name = mv_die_names_demangled(self, function);
    if (name)
        return name;
    Dwarf_Die declaration = declaration_of(*function);
    name = g_hash_table_lookup(self->qualified, declaration.addr);
    if (name)
        return name;
    name = mv_die_string(function, DW_AT_name);
    if (!name)
        return NULL;
    g_autofree char *qualified = is_c(&declaration) ? NULL : qualify(self, declaration, name);
    name = mv_names_intern(self->names, qualified ? qualified : name);
    g_hash_table_insert(self->qualified, declaration.addr, (gpointer)name);
    return name;
}
