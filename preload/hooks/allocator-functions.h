/* The allocators' own functions: each one's name, what it does, and a letter for each argument.
 *
 *     n  a factor of the size           p  the block that is resized or freed
 *     f  jemalloc's flags               i  where that block is, and where the new one goes
 *     x  bytes wanted beyond the size   o  where the new block goes
 *     -  anything else                  b  a buffer that is returned in place of a new block
 *
 * Every argument fits a word, and passing on a word too many is harmless. */
#pragma once

/* clang-format off */
#define MT_WITH_HEAP(X, name, action, arguments) \
    X(mi_##name, action, arguments) X(mi_heap_##name, action, "-" arguments)
#define MT_ALIGNED(X, name, action, arguments) \
    MT_WITH_HEAP(X, name##_aligned, action, arguments "-") \
    MT_WITH_HEAP(X, name##_aligned_at, action, arguments "--")

#define MT_ALLOCATOR_FUNCTIONS(X) \
    X(mallocx, ALLOCATE, "nf") \
    X(rallocx, RESIZE, "pnf") \
    X(xallocx, STRETCH, "pnxf") \
    X(dallocx, FREE, "p--") \
    X(sdallocx, FREE, "p--") \
    X(mallctl, CONTROL, "-----") \
    X(mallctlbymib, CONTROL_BY_MIB, "------") \
    X(je_mallocx, ALLOCATE, "nf") \
    X(je_rallocx, RESIZE, "pnf") \
    X(je_xallocx, STRETCH, "pnxf") \
    X(je_dallocx, FREE, "p--") \
    X(je_sdallocx, FREE, "p--") \
    X(je_mallctl, CONTROL, "-----") \
    X(je_mallctlbymib, CONTROL_BY_MIB, "------") \
    X(je_malloc, ALLOCATE, "n") \
    X(je_valloc, ALLOCATE, "n") \
    X(je_calloc, FILLED, "nn") \
    X(je_realloc, RESIZE, "pn") \
    X(je_free, FREE, "p") \
    X(je_memalign, ALLOCATE, "-n") \
    X(je_posix_memalign, ALLOCATE, "o-n") \
    X(je_aligned_alloc, ALLOCATE, "-n") \
    X(je_pvalloc, ALLOCATE, "n") \
    X(je_free_sized, FREE, "p--") \
    X(je_free_aligned_sized, FREE, "p--") \
    X(tc_malloc, ALLOCATE, "n") \
    X(tc_valloc, ALLOCATE, "n") \
    X(tc_calloc, FILLED, "nn") \
    X(tc_realloc, RESIZE, "pn") \
    X(tc_free, FREE, "p") \
    X(tc_memalign, ALLOCATE, "-n") \
    X(tc_posix_memalign, ALLOCATE, "o-n") \
    X(tc_pvalloc, ALLOCATE, "n") \
    X(tc_malloc_skip_new_handler, ALLOCATE, "n") \
    X(tc_cfree, FREE, "p-") \
    X(tc_free_sized, FREE, "p-") \
    X(tc_new, NEW, "n--") \
    X(tc_new_nothrow, NEW, "n--") \
    X(tc_new_aligned, NEW, "n--") \
    X(tc_new_aligned_nothrow, NEW, "n--") \
    X(tc_delete, FREE, "p--") \
    X(tc_delete_sized, FREE, "p--") \
    X(tc_delete_nothrow, FREE, "p--") \
    X(tc_delete_aligned, FREE, "p--") \
    X(tc_delete_sized_aligned, FREE, "p--") \
    X(tc_delete_aligned_nothrow, FREE, "p--") \
    X(tc_newarray, NEW, "n--") \
    X(tc_newarray_nothrow, NEW, "n--") \
    X(tc_newarray_aligned, NEW, "n--") \
    X(tc_newarray_aligned_nothrow, NEW, "n--") \
    X(tc_deletearray, FREE, "p--") \
    X(tc_deletearray_sized, FREE, "p--") \
    X(tc_deletearray_nothrow, FREE, "p--") \
    X(tc_deletearray_aligned, FREE, "p--") \
    X(tc_deletearray_sized_aligned, FREE, "p--") \
    X(tc_deletearray_aligned_nothrow, FREE, "p--") \
    X(mi_malloc, ALLOCATE, "n") \
    X(mi_valloc, ALLOCATE, "n") \
    X(mi_calloc, FILLED, "nn") \
    X(mi_realloc, RESIZE, "pn") \
    X(mi_free, FREE, "p") \
    X(mi_memalign, ALLOCATE, "-n") \
    X(mi_posix_memalign, ALLOCATE, "o-n") \
    X(mi_aligned_alloc, ALLOCATE, "-n") \
    X(mi_pvalloc, ALLOCATE, "n") \
    X(mi_cfree, FREE, "p--") \
    X(mi_free_size, FREE, "p--") \
    X(mi_free_aligned, FREE, "p--") \
    X(mi_free_size_aligned, FREE, "p--") \
    X(mi_expand, EXPAND, "pn") \
    X(mi__expand, EXPAND, "pn") \
    X(mi_zalloc_small, FILLED, "n") \
    X(mi_reallocarray, RESIZE, "pnn") \
    X(mi_reallocarr, RESIZE, "inn") \
    X(mi_aligned_recalloc, RESIZE, "pnn-") \
    X(mi_aligned_offset_recalloc, RESIZE, "pnn--") \
    X(mi_mbsdup, STRING, "-") \
    X(mi_new, NEW, "n-") \
    X(mi_new_aligned, NEW, "n-") \
    X(mi_new_nothrow, NEW, "n-") \
    X(mi_new_aligned_nothrow, NEW, "n-") \
    X(mi_new_n, NEW, "nn") \
    X(mi_new_realloc, RESIZE, "pn") \
    X(mi_new_reallocn, RESIZE, "pnn") \
    X(mi_heap_alloc_new, NEW, "-n") \
    X(mi_heap_alloc_new_n, NEW, "-nn") \
    X(mi_heap_malloc, ALLOCATE, "-n") \
    X(mi_heap_calloc, FILLED, "-nn") \
    X(mi_heap_realloc, RESIZE, "-pn") \
    X(mi_heap_destroy, DESTROY_HEAP, "-") \
    MT_WITH_HEAP(X, malloc_small, ALLOCATE, "n") \
    MT_WITH_HEAP(X, mallocn, ALLOCATE, "nn") \
    MT_WITH_HEAP(X, zalloc, FILLED, "n") \
    MT_WITH_HEAP(X, reallocn, RESIZE, "pnn") \
    MT_WITH_HEAP(X, reallocf, RESIZE_OR_FREE, "pn") \
    MT_WITH_HEAP(X, rezalloc, RESIZE, "pn") \
    MT_WITH_HEAP(X, recalloc, RESIZE, "pnn") \
    MT_WITH_HEAP(X, strdup, STRING, "-") \
    MT_WITH_HEAP(X, strndup, STRING, "--") \
    MT_WITH_HEAP(X, realpath, STRING, "-b") \
    MT_ALIGNED(X, malloc, ALLOCATE, "n") \
    MT_ALIGNED(X, zalloc, FILLED, "n") \
    MT_ALIGNED(X, calloc, FILLED, "nn") \
    MT_ALIGNED(X, realloc, RESIZE, "pn") \
    MT_ALIGNED(X, rezalloc, RESIZE, "pn") \
    MT_ALIGNED(X, recalloc, RESIZE, "pnn")
/* clang-format on */
