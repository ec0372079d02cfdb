#include "viewer/analysis/frames/wrappers.h"

enum { SURE_CALLERS = 3, MANY_BLOCKS = 8 };

#define LEAST_SIZE_RATIO 1.5F
#define SOLE_CALL_SHARE 0.75F

typedef struct {
    float allocations;
    float bytes;
    float live_blocks;
} Sums;

/* One call instruction, as reached from one other. */
typedef struct {
    guint64 call;
    guint64 caller;
    Sums sums;
    float function_allocations; /* All that the function allocated for this caller. */
} Edge;

/* One call instruction, over all the callers of its function. */
typedef struct {
    guint64 call;
    guint callers;
    guint plain_callers; /* For these, the function did little else that allocates. */
    float least_size, most_size;
    float least_blocks, most_blocks;
} Call;

struct MvWrappers {
    const MvNodes *nodes;
    GHashTable *calls;
};

static guint64 identify(const MvNode *node)
{
    return node->address ^ (guint64)node->module << 44;
}

static guint hash_edge(gconstpointer data)
{
    const Edge *edge = data;
    return mv_hash_number(edge->call) + 31 * mv_hash_number(edge->caller);
}

static gboolean edges_equal(gconstpointer a, gconstpointer b)
{
    const Edge *left = a, *right = b;
    return left->call == right->call && left->caller == right->caller;
}

static void add_sums(Sums *sum, Sums part)
{
    sum->allocations += part.allocations;
    sum->bytes += part.bytes;
    sum->live_blocks += part.live_blocks;
}

/* The heap's blocks that were allocated at or under each node. */
static Sums *sum_nodes(const MvCapture *capture)
{
    Sums *sums = g_new0(Sums, capture->nodes->count);
    for (guint i = 0; i < capture->processes->len; i++) {
        const MvProcess *process = capture->processes->pdata[i];
        for (guint32 site = 0; site < process->ledger.site_count; site++) {
            const MvAccount *account = &process->ledger.accounts[site];
            const guint64 *counters = account->counters;
            if (mv_account_is_heap(account))
                add_sums(&sums[process->sites[site].node],
                         (Sums){ (float)mv_whole_count(counters[MV_COUNTER_ALLOCATIONS]),
                                 (float)counters[MV_COUNTER_ALLOCATED_BYTES],
                                 (float)mv_whole_count(counters[MV_COUNTER_LIVE_BLOCKS]) });
        }
    }
    for (guint32 id = capture->nodes->count; --id;)
        add_sums(&sums[mv_nodes_get(capture->nodes, id)->parent], sums[id]);
    return sums;
}

static GHashTable *sum_edges(const MvCapture *capture)
{
    g_autofree Sums *sums = sum_nodes(capture);
    GHashTable *edges = g_hash_table_new_full(hash_edge, edges_equal, g_free, NULL);
    for (guint32 id = 1; id < capture->nodes->count; id++) {
        const MvNode *node = mv_nodes_get(capture->nodes, id);
        const MvNode *parent = mv_nodes_get(capture->nodes, node->parent);
        if (sums[id].allocations < 1 || node->how == MT_HOW_MARKER || parent->how == MT_HOW_MARKER)
            continue;
        const Edge key = { .call = identify(node), .caller = identify(parent) };
        Edge *edge = g_hash_table_lookup(edges, &key);
        if (!edge) {
            edge = g_new(Edge, 1);
            *edge = key;
            g_hash_table_add(edges, edge);
        }
        add_sums(&edge->sums, sums[id]);
        edge->function_allocations += sums[node->parent].allocations;
    }
    return edges;
}

static void add_caller(Call *call, const Edge *edge)
{
    call->callers++;
    if (edge->sums.allocations < SOLE_CALL_SHARE * edge->function_allocations)
        return;
    float size = edge->sums.bytes / edge->sums.allocations, blocks = edge->sums.live_blocks;
    gboolean is_first = !call->plain_callers++;
    call->least_size = is_first ? size : MIN(call->least_size, size);
    call->least_blocks = is_first ? blocks : MIN(call->least_blocks, blocks);
    call->most_size = MAX(call->most_size, size);
    call->most_blocks = MAX(call->most_blocks, blocks);
}

MvWrappers *mv_wrappers_find(const MvCapture *capture)
{
    MvWrappers *self = g_new(MvWrappers, 1);
    self->nodes = capture->nodes;
    self->calls = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(GHashTable) edges = sum_edges(capture);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, edges);
    for (gpointer key; g_hash_table_iter_next(&iterator, &key, NULL);) {
        const Edge *edge = key;
        Call *call = g_hash_table_lookup(self->calls, &edge->call);
        if (!call) {
            call = g_new0(Call, 1);
            call->call = edge->call;
            g_hash_table_add(self->calls, call);
        }
        add_caller(call, edge);
    }
    return self;
}

void mv_wrappers_free(MvWrappers *self)
{
    if (!self)
        return;
    g_hash_table_unref(self->calls);
    g_free(self);
}

gboolean mv_wrappers_contain(const MvWrappers *self, guint32 node)
{
    guint64 key = identify(mv_nodes_get(self->nodes, node));
    const Call *call = g_hash_table_lookup(self->calls, &key);
    if (!call || 2 * call->plain_callers <= call->callers ||
        call->most_size <= LEAST_SIZE_RATIO * call->least_size)
        return FALSE;
    /* Two callers are enough if they also decide whether the blocks are kept. */
    return call->plain_callers >= SURE_CALLERS ||
           (call->least_blocks <= 1 && call->most_blocks >= MANY_BLOCKS);
}
