/* Usage: random-heap SEED
 *
 * Builds containers of random kinds and sizes among freed blocks and up to 4 MiB of random data,
 * loses some of them, and prints how many bytes it lost. What is allocated under lose_containers()
 * is unreachable, and nothing else is. */
#include "tests/programs/leaks/scrub.h"

#include <stdint.h>
#include <stdio.h>

enum { CONTAINERS = 240, MAX_ITEMS = 60, MAX_NOISE_BYTES = 4 << 20 };

static uint64_t state;
/* On 32 bits, an integer of some millions would be an address in the heap. */
static double made_bytes;
static void *volatile roots[CONTAINERS + 1];

static uint32_t draw(void)
{
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t)(state >> 32);
}

static size_t draw_between(size_t low, size_t high)
{
    return low + draw() % (high - low + 1);
}

static void scramble(void *memory, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)memory)[i] = (uint8_t)(draw() >> 24);
}

/* The block may be one that held pointers before it was freed. */
#define MAKE(size) (made_bytes += (double)(size), memset(keep(malloc(size)), 0, (size)))

typedef struct Link {
    struct Link *next, *previous;
} Link;

OWN_FRAME static void *make_intrusive_list(size_t count)
{
    Link *head = NULL;
    for (; count; count--) {
        struct {
            uint8_t key[24];
            Link link;
            uint32_t hash[3];
        } *item = MAKE(sizeof *item);
        scramble(item->key, sizeof item->key);
        scramble(item->hash, sizeof item->hash);
        item->link.next = head;
        if (head)
            head->previous = &item->link;
        head = &item->link;
    }
    return head;
}

/* As new[] makes it, with the count first, of objects that are held by their second base. */
OWN_FRAME static void *make_array_of_objects(size_t count)
{
    size_t *cookie = MAKE((count + 1) * sizeof *cookie);
    *cookie = count;
    for (size_t i = 1; i <= count; i++) {
        uintptr_t *object = MAKE(8 * sizeof *object);
        object[0] = object[3] = (uintptr_t)draw_between;
        cookie[i] = (uintptr_t)&object[3];
    }
    return cookie + 1;
}

/* Strings that are held past a header of one of several sizes, each beside its hash. */
OWN_FRAME static void *make_table_of_strings(size_t count)
{
    struct {
        uint64_t hash;
        char *text;
    } *table = MAKE(count * sizeof *table);
    for (size_t i = 0; i < count; i++) {
        size_t length = draw_between(1, 400);
        size_t header = length < 32 ? 1 : length < 256 ? 3 : 5;
        scramble(&table[i].hash, sizeof table[i].hash);
        table[i].text = (char *)MAKE(header + length + 1) + header;
        memset(table[i].text, ' ', length);
    }
    return table;
}

OWN_FRAME static void *make_tree(size_t count)
{
    void *root = NULL;
    for (; count; count--) {
        void **place = &root;
        while (*place)
            place = (void **)*place + draw() % 2;
        *place = MAKE(5 * sizeof *place);
    }
    return root;
}

/* A large buffer, which is held at an aligned address inside it, from between two keys. */
OWN_FRAME static void *make_frame(size_t count)
{
    struct {
        uint8_t key[32];
        uintptr_t pixels;
        uint8_t nonce[32];
    } *frame = MAKE(sizeof *frame);
    scramble(frame, sizeof *frame);
    frame->pixels = ((uintptr_t)MAKE(count * 5000) + 64) & ~(uintptr_t)63;
    return frame;
}

static void *make_container(void)
{
    static void *(*const kinds[])(size_t) = { make_intrusive_list, make_array_of_objects,
                                              make_table_of_strings, make_tree, make_frame };
    void *scratch[8];
    for (int i = 0; i < 8; i++)
        scratch[i] = malloc(draw_between(sizeof(void *), 500));
    void *container = kinds[draw() % 5](draw_between(1, MAX_ITEMS));
    for (int i = 0; i < 8; i++) {
        *(void **)scratch[i] = container;
        free(keep(scratch[i]));
    }
    return container;
}

OWN_FRAME static double lose_containers(void)
{
    double before = made_bytes;
    for (size_t left = draw_between(0, 2); left; left--)
        keep(make_container());
    return made_bytes - before;
}

/* A queue of packets, whose sizes go up to `largest`. */
OWN_FRAME static void hold_noise(size_t bytes, size_t largest)
{
    for (size_t size; bytes >= largest; bytes -= size) {
        size = draw_between(largest / 2, largest);
        void **packet = malloc(size);
        scramble(packet, size);
        packet[0] = roots[CONTAINERS];
        packet[1] = (void *)size;
        roots[CONTAINERS] = packet;
    }
}

int main(int argc, char **argv)
{
    require(argc == 2);
    unsigned seed = (unsigned)atoi(argv[1]);
    state = seed * 0x9e3779b97f4a7c15ULL;
    double lost_bytes = 0;
    for (int i = 0; i < CONTAINERS; i++) {
        roots[i] = make_container();
        lost_bytes += lose_containers();
    }
    static const size_t largest[] = { 1 << 20, 1500, 128 };
    hold_noise(MAX_NOISE_BYTES >> seed / 3 % 3, largest[seed % 3]);
    scrub();
    printf("%.0f\n", lost_bytes);
    return 0;
}
