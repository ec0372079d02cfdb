#include "preload/base/local.h"

#include "preload/base/arena.h"
#include "preload/base/libc.h"
#include "preload/base/system.h"

enum { BUCKET_BITS = 9, MAX_WORDS_BEFORE_ID = 256 };

typedef struct Entry {
    MtLocal local;
    struct Entry *next;
    uintptr_t key;
    int32_t id; /* What libc had as the thread's id; 0 until that can be read. */
} Entry;

__thread MtLocal mt_local_storage __attribute__((tls_model("initial-exec")));

static struct {
    Entry *_Atomic buckets[1 << BUCKET_BITS];
    _Atomic intptr_t id_offset; /* From a key to libc's copy of the thread's id; 0: unknown. */
    MtLocal shared;
} table;

/* It is the only thread whose id is the process's, also in a forked child. */
static bool is_first_thread(void)
{
    return mt_syscall(SYS_gettid) == mt_syscall(SYS_getpid);
}

void mt_local_learn_ids(void)
{
    const int32_t *word =
        mt_page_bytes && !table.id_offset ? (const int32_t *)mt_libc_self() : NULL;
    long id = mt_syscall(SYS_gettid);
    for (unsigned i = 0; word && i < MAX_WORDS_BEFORE_ID; i++) {
        if ((uintptr_t)&word[i] % mt_page_bytes == 0 && !mt_is_readable((uintptr_t)&word[i]))
            return;
        if (word[i] == id) {
            table.id_offset = (intptr_t)((uintptr_t)&word[i] - mt_local_key());
            return;
        }
    }
}

static MT_NOINLINE Entry *add_entry(Entry *_Atomic *bucket, uintptr_t key)
{
    Entry *entry = mt_arena_take(sizeof *entry);
    if (!entry)
        return NULL;
    /* Before version 2.34, glibc may keep no ids until a program has a second thread. */
    mt_local_learn_ids();
    entry->key = key;
    entry->local.is_main = is_first_thread();
    while (!atomic_compare_exchange_strong(bucket, &entry->next, entry)) {
        /* A signal handler in this thread may have been first. */
        for (Entry *other = entry->next; other; other = other->next) {
            if (other->key == key)
                return other;
        }
    }
    return entry;
}

/* The thread that forks gets a new id too, but is the same thread. */
static MT_NOINLINE void change_hands(Entry *entry, int32_t id)
{
    if (!is_first_thread())
        entry->local = (MtLocal){ 0 };
    entry->id = id;
}

MtLocal *mt_local_find(void)
{
    uintptr_t key = mt_local_key();
    if (MT_IS_LINKED_IN || !(key & MT_NO_TLS_OFFSET))
        return (MtLocal *)key;
    Entry *_Atomic *bucket =
        &table.buckets[(uint32_t)(key >> 12) * 0x9e3779b1U >> (32 - BUCKET_BITS)];
    Entry *entry = atomic_load_explicit(bucket, MT_DEPENDENT_ORDER);
    while (entry && entry->key != key)
        entry = entry->next;
    if (!entry && !(entry = add_entry(bucket, key))) {
        table.shared.guard = 1; /* This keeps hooks off their quick paths. */
        return &table.shared;
    }
    intptr_t offset = atomic_load_explicit(&table.id_offset, memory_order_relaxed);
    if (offset && entry->id != *(const int32_t *)(key + offset))
        change_hands(entry, *(const int32_t *)(key + offset));
    return &entry->local;
}

uintptr_t mt_local_anchor(void)
{
    uintptr_t key = mt_local_key();
    return key & MT_NO_TLS_OFFSET ? key - MT_NO_TLS_OFFSET - MT_ARCH_THREAD_POINTER_BIAS : key;
}

bool mt_local_is_shared(void)
{
    return &mt_local == &table.shared;
}

void mt_local_forget_threads(void)
{
    for (size_t i = 0; i < sizeof table.buckets / sizeof *table.buckets; i++) {
        for (Entry *entry = table.buckets[i]; entry; entry = entry->next) {
            entry->local.thread = NULL;
            entry->local.fork_id = 0;
        }
    }
}
