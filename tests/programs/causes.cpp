/* Four faults at once, each spread over several stacks, for 13 seconds. It then frees what it can
 * reach, as a tidy program does. */
#include "tests/programs/program.h"

#include <chrono>
#include <cstring>
#include <fcntl.h>
#include <map>
#include <memory>
#include <string>
#include <sys/eventfd.h>
#include <unistd.h>
#include <vector>

struct Peer {
    std::shared_ptr<Peer> partner;
    std::string name;
};

std::map<std::string, std::vector<char> *> routes;
std::vector<void *> handles;

/* A wrapper that only its behaviour gives away. */
OWN_FRAME void *obtain(size_t bytes)
{
    return keep(calloc(1, bytes));
}

OWN_FRAME void use_briefly(size_t bytes)
{
    free(obtain(bytes));
}

OWN_FRAME void fragment_heap()
{
    std::vector<void *> buffers;
    for (int i = 0; i < 2000; i++) {
        buffers.push_back(memset(obtain(8000), 1, 8000));
        handles.push_back(obtain(24));
    }
    for (void *buffer : buffers)
        free(buffer);
}

OWN_FRAME std::vector<char> *make_route()
{
    return new std::vector<char>(2000);
}

OWN_FRAME void learn_route(long number)
{
    routes["a destination with a long name, " + std::to_string(number)] = make_route();
}

OWN_FRAME void pair_peers()
{
    auto first = std::make_shared<Peer>();
    auto second = std::make_shared<Peer>();
    first->name.assign(500, 'x');
    first->partner = second;
    second->partner = first;
}

/* The second call is a jump, which leaves no frame of this function. */
OWN_FRAME int open_sources()
{
    require(open("/dev/null", O_RDONLY) >= 0);
    return eventfd(0, 0);
}

int main()
{
    using namespace std::chrono;
    fragment_heap();
    auto start = steady_clock::now();
    /* It catches up after a delay, so that its rate is steady on a busy machine too. */
    for (long round = 0; round < 650; round++) {
        while (steady_clock::now() < start + milliseconds(20 * round))
            usleep(5000);
        use_briefly(300);
        learn_route(round);
        pair_peers();
        if (round % 10 == 0)
            require(open_sources() >= 0);
    }
    for (auto &route : routes)
        delete route.second;
    routes.clear();
    usleep(600000);
    _exit(0);
}
