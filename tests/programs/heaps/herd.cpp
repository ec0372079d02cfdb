// Objects of two classes that have the same size, in one vector.
#include <cstdio>
#include <unistd.h>
#include <vector>

struct Animal {
    virtual ~Animal() = default;
    virtual int legs() const = 0;
    char name[88] = {};
};

struct Goat : Animal {
    int legs() const override
    {
        return 4;
    }
};

struct Goose : Animal {
    int legs() const override
    {
        return 2;
    }
};

std::vector<Animal *> herd;

int main()
{
    for (int i = 0; i < 4000; i++)
        herd.push_back(i % 4 ? static_cast<Animal *>(new Goat) : new Goose);
    std::puts("step 0");
    std::fflush(stdout);
    pause();
}
