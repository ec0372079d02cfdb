/* Preloaded into a server that has no option for its address, to keep it on loopback. */
#include <arpa/inet.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind(int fd, const struct sockaddr *address, socklen_t length)
{
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    if (address->sa_family == AF_INET) {
        v4 = *(const struct sockaddr_in *)address;
        inet_pton(AF_INET, "127.0.0.1", &v4.sin_addr);
        address = (const struct sockaddr *)&v4;
    } else if (address->sa_family == AF_INET6) {
        v6 = *(const struct sockaddr_in6 *)address;
        inet_pton(AF_INET6, "::ffff:127.0.0.1", &v6.sin6_addr);
        address = (const struct sockaddr *)&v6;
    }
    return (int)syscall(SYS_bind, fd, address, length);
}
