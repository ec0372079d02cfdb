/* A library for places.c, with a thread-local variable. */
static __thread void *volatile held[40];

void hold(void *block);

void hold(void *block)
{
    held[39] = block;
}
