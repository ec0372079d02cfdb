#include "viewer/analysis/diff.h"

#include "viewer/analysis/order.h"

/* A path of names from the root. Equal paths are one object, whichever capture they come from. */
typedef struct Path {
    const struct Path *parent;
    const char *name; /* Interned. */
    MvChange change;
    guint64 heaviest[MV_SIDES];
} Path;

typedef struct {
    GHashTable *paths;
    GPtrArray *used; /* Paths with a value, in the order met. */
    GStringChunk *names;
    GHashTable *builds[MV_SIDES];
    Path root;
} Differ;

static guint hash_path(gconstpointer data)
{
    const Path *path = data;
    return g_direct_hash(path->parent) * 31 + g_direct_hash(path->name);
}

static gboolean paths_equal(gconstpointer a, gconstpointer b)
{
    const Path *left = a, *right = b;
    return left->parent == right->parent && left->name == right->name;
}

/* NULL if nothing tells this build of the module from another. */
static char *identify_build(const MvModuleInfo *module)
{
    if (module && module->build_id_bytes)
        return g_base64_encode(module->build_id, module->build_id_bytes);
    return module && module->has_fingerprint ? g_strdup_printf("%x", module->fingerprint) : NULL;
}

static GHashTable *list_builds(MvCapture *capture)
{
    GHashTable *builds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const MvModuleInfo *module;
    for (guint64 id = 1; (module = mv_capture_get_module(capture, id)); id++) {
        char *build = identify_build(module);
        if (build)
            g_hash_table_add(builds, build);
    }
    return builds;
}

/* Leaves out what the compiler adds to its copies of a function: "f.isra.0", "f() [clone .cold]".
 */
static char *name_function(const char *name)
{
    const char *clone = strstr(name, " [clone ");
    if (clone)
        return g_strndup(name, clone - name);
    gsize length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    return length && name[length] == '.' ? g_strndup(name, length) : g_strdup(name);
}

/* An offset means the same only in the same build. Otherwise the module is all there is to go by,
 * without the version in its name; and a program may have been renamed. */
static char *name_frame(const Differ *self, const MvFrame *frame, const MvModuleInfo *module,
                        const char *executable)
{
    if (frame->has_symbol || !*frame->module)
        return name_function(frame->name);
    g_autofree char *build = identify_build(module);
    if (build && g_hash_table_contains(self->builds[MV_BEFORE], build) &&
        g_hash_table_contains(self->builds[MV_AFTER], build))
        return g_strconcat(build, frame->name + strlen(frame->module), NULL);
    if (g_str_equal(frame->module_path, executable))
        return g_strdup("[]");
    const char *suffix = strstr(frame->module, ".so");
    return g_strdup_printf("[%.*s]", suffix ? (int)(suffix - frame->module) : G_MAXINT,
                           frame->module);
}

static Path *extend_path(Differ *self, Path *path, const char *name)
{
    Path key = { .parent = path, .name = g_string_chunk_insert_const(self->names, name) };
    /* How many frames a function, or a module without names, takes up is the compiler's choice. */
    if (key.name == path->name)
        return path;
    Path *child = g_hash_table_lookup(self->paths, &key);
    if (!child) {
        child = g_new(Path, 1);
        *child = key;
        g_hash_table_add(self->paths, child);
    }
    return child;
}

/* `known` holds the paths of the nodes that were met before. */
static Path *find_path(Differ *self, const MvResult *result, const MvStackValue *value,
                       GHashTable *known)
{
    const MvNodes *nodes = result->capture->nodes;
    MvResolver *resolver = result->query.resolver;
    const MvProcessResult *process =
        &g_array_index(result->processes, MvProcessResult, value->process);
    g_autoptr(GArray) chain = g_array_new(FALSE, FALSE, sizeof(guint32));
    Path *path = NULL;
    for (guint32 id = mv_resolver_leaf(resolver, value->node); id && !path;) {
        path = g_hash_table_lookup(known, GUINT_TO_POINTER(id));
        if (!path)
            g_array_append_val(chain, id);
        id = mv_nodes_get(nodes, id)->parent;
    }
    path = path ? path : &self->root;
    for (guint i = chain->len; i--;) {
        guint32 id = g_array_index(chain, guint32, i);
        MvFrames frames = mv_resolver_frames(resolver, id);
        const MvModuleInfo *module =
            mv_capture_get_module(result->capture, mv_nodes_get(nodes, id)->module);
        for (guint j = frames.count; j--;) {
            g_autofree char *name =
                name_frame(self, &frames.frames[j], module, process->info.executable);
            path = extend_path(self, path, name);
        }
        g_hash_table_insert(known, GUINT_TO_POINTER(id), path);
    }
    return path;
}

static void add_side(Differ *self, const MvResult *result, MvMetric metric, int side)
{
    const GArray *stacks = result->stacks[metric];
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < stacks->len; i++) {
        const MvStackValue *stack = &g_array_index(stacks, MvStackValue, i);
        Path *path = find_path(self, result, stack, known);
        if (!path->change.resolver)
            g_ptr_array_add(self->used, path);
        path->change.values[side] += stack->value;
        if (stack->value > path->heaviest[side]) {
            path->heaviest[side] = stack->value;
            path->change.resolver = result->query.resolver;
            path->change.node = stack->node;
        }
    }
}

static int compare_sizes(gconstpointer a, gconstpointer b)
{
    return mv_descending(mv_change_size(((const MvChange *)a)->values),
                         mv_change_size(((const MvChange *)b)->values));
}

GArray *mv_diff(const MvResult *before, const MvResult *after, MvMetric metric)
{
    g_autoptr(GHashTable) paths = g_hash_table_new_full(hash_path, paths_equal, g_free, NULL);
    g_autoptr(GPtrArray) used = g_ptr_array_new();
    g_autoptr(GStringChunk) names = g_string_chunk_new(1 << 16);
    g_autoptr(GHashTable) builds_before = list_builds(before->capture);
    g_autoptr(GHashTable) builds_after = list_builds(after->capture);
    Differ self = { paths, used, names, .builds = { builds_before, builds_after } };
    add_side(&self, before, metric, MV_BEFORE);
    add_side(&self, after, metric, MV_AFTER);

    GArray *changes = g_array_new(FALSE, FALSE, sizeof(MvChange));
    for (guint i = 0; i < used->len; i++) {
        const Path *path = used->pdata[i];
        if (mv_change_size(path->change.values))
            g_array_append_vals(changes, &path->change, 1);
    }
    g_array_sort(changes, compare_sizes);
    return changes;
}
