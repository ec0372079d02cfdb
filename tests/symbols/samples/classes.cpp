#include "mark.h"

namespace shop
{
static INLINE void count(int items)
{
    MARK(static_inlined);
    sink = items;
}

static NOINLINE void audit(long items)
{
    count(static_cast<int>(items)); /* @count */
    sink = 1;
}

namespace
{
struct Till {
    INLINE void open()
    {
        MARK(anonymous);
        sink = 2;
    }
};
} // namespace

template <typename Item> struct Shelf {
    INLINE void add(Item item)
    {
        MARK(method);
        sink = item;
    }
};

NOINLINE void run(int items)
{
    Till().open();           /* @open */
    Shelf<int>().add(items); /* @add */
    auto close = []() __attribute__((always_inline))
    {
        MARK(lambda);
        sink = 3;
    };
    close(); /* @close */
    audit(sink);
    sink = 4;
}
} // namespace shop

int main()
{
    shop::run(sink);
}
