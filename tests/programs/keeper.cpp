// Keeps memory in the ways that holders must tell apart, and then exits, or waits if it is told to.
#include "program.h"

#include <cstdio>
#include <cstring>
#include <map>
#include <string>
#include <unistd.h>

struct Message {
    Message *next;
    char *payload;
};

struct Entry {
    Entry *next;
    Message *message;
    long retries;
};

struct Client {
    virtual ~Client() = default;
    Entry *queue = nullptr;
};

struct Broker {
    long count;
    Message *messages;
    char gap[64];
    struct {
        Client *first;
    } clients;
    char other_gap[64];
    Entry *retained;
};

Broker broker;
std::map<int, std::string> names;
void *pins[200];

extern "C" {
OWN_FRAME void accept_client()
{
    broker.clients.first = new Client;
}

OWN_FRAME Message *publish()
{
    char *payload = strcpy((char *)calloc(1, 800), "door open");
    return broker.messages = new Message{ broker.messages, payload };
}

OWN_FRAME void enqueue(Message *message)
{
    broker.clients.first->queue = new Entry{ broker.clients.first->queue, message, 0 };
}

OWN_FRAME void retain(Message *message)
{
    broker.retained = new Entry{ broker.retained, message, 0 };
}

OWN_FRAME void remember(int number)
{
    keep(&names[number].assign(99, 'x'));
}

OWN_FRAME void **open_connection(void **session)
{
    void **connection = (void **)calloc(1, 56);
    *connection = session;
    return connection;
}

OWN_FRAME void lose_session()
{
    void **session = (void **)keep(calloc(1, 40));
    *session = open_connection(session);
    keep(session);
}

OWN_FRAME void pin(int number)
{
    pins[number] = malloc(1500);
}
}

int main(int argc, char **)
{
    accept_client();
    for (int i = 0; i < 1000; i++) {
        (i % 5 == 2 ? retain : enqueue)(publish());
        remember(i);
    }
    for (int i = 0; i < 50; i++)
        lose_session();
    void *buffers[200];
    for (int i = 0; i < 200; i++) {
        buffers[i] = keep(memset(malloc(16000), 1, 16000));
        pin(i);
    }
    for (void *buffer : buffers)
        free(buffer);
    if (argc > 1) {
        puts("ready");
        fflush(stdout);
        pause();
    }
    _exit(0);
}
