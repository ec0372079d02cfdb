// Allocates with new, new[] and a container, before and after an exception.
#include "tests/programs/program.h"

#include <vector>

namespace shop
{

struct Item {
    char label[40];
};

OWN_FRAME void stock(int count)
{
    for (int i = 0; i < count; i++)
        keep(new Item);
    keep(new Item[10]);
}

OWN_FRAME void browse()
{
    delete static_cast<Item *>(keep(new Item));
    delete[] static_cast<Item *>(keep(new Item[2]));
    std::vector<char> basket(500);
    keep(basket.data());
    throw 1;
}

} // namespace shop

int main()
{
    try {
        shop::browse();
    } catch (int) {
        shop::stock(3);
    }
    return 0;
}
