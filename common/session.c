#include "common/session.h"

#include "common/format.h"
#include "common/text.h"

#include <arpa/inet.h>

bool mt_session_parse(const char *text, MtSession *out)
{
    return mt_text_read_number(&text, 16, &out->settings) && *text++ == ':' &&
           mt_text_read_number(&text, 16, &out->uid) && *text++ == ':' &&
           mt_text_read_number(&text, 16, &out->name) && *text++ == ':' &&
           mt_text_read_number(&text, 16, &out->token) && *text++ == ':' &&
           mt_text_read_number(&text, 16, &out->only_pid) && *text == '\0';
}

void mt_session_format(MtWriter *text, const MtSession *session)
{
    const uint64_t fields[] = { session->settings, session->uid, session->name, session->token,
                                session->only_pid };
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        mt_text_add(text, i ? ":" : "");
        mt_text_number(text, fields[i], 16);
    }
}

static uint64_t hash_string(uint64_t hash, const char *string)
{
    return string ? mt_hash_bytes(hash, string, strlen(string) + 1) : mt_hash_bytes(hash, "", 1);
}

uint64_t mt_session_settings(const char *output, const char *listen)
{
    return hash_string(hash_string(0, output), listen);
}

static bool parse_port(const char *text, uint16_t *out)
{
    uint64_t port;
    if (!mt_text_read_number(&text, 10, &port) || *text || port > UINT16_MAX)
        return false;
    *out = (uint16_t)port;
    return true;
}

static bool parse_host(const char *text, size_t length, MtListen *out)
{
    if (length >= sizeof out->host)
        return false;
    memcpy(out->host, text, length);
    out->host[length] = '\0';
    if (strcmp(out->host, "localhost") == 0)
        mt_text_copy(out->host, sizeof out->host, "127.0.0.1");
    struct in6_addr address;
    return length == 0 || inet_pton(AF_INET, out->host, &address) == 1 ||
           inet_pton(AF_INET6, out->host, &address) == 1;
}

bool mt_listen_parse(const char *text, bool has_output, MtListen *out)
{
    *out = (MtListen){ .port = MT_DEFAULT_PORT };
    if (!text || !*text || strcmp(text, "off") == 0) {
        out->off = has_output || (text && *text);
        return true;
    }
    if (*text == '[') {
        const char *end = strchr(text, ']');
        return end && parse_host(text + 1, (size_t)(end - text - 1), out) &&
               (!end[1] || (end[1] == ':' && parse_port(end + 2, &out->port)));
    }
    const char *colon = strchr(text, ':');
    if (colon && !strchr(colon + 1, ':'))
        return parse_host(text, (size_t)(colon - text), out) && parse_port(colon + 1, &out->port);
    return parse_port(text, &out->port) || parse_host(text, strlen(text), out);
}

uint64_t mt_session_name(const char *output, const MtListen *listen)
{
    uint64_t hash = hash_string(0, output);
    if (!listen->off) {
        const uint8_t port[] = { listen->port >> 8, listen->port };
        hash = mt_hash_bytes(hash_string(hash, listen->host), port, sizeof port);
    }
    return hash ? hash : 1;
}

socklen_t mt_session_address(uint64_t uid, const char *kind, uint64_t number,
                             struct sockaddr_un *out)
{
    *out = (struct sockaddr_un){ .sun_family = AF_UNIX };
    MtWriter name = mt_writer(&out->sun_path[1], sizeof out->sun_path - 1);
    mt_text_add(&name, "memtrace/");
    mt_text_number(&name, uid, 10);
    mt_text_join(&name, "/", kind, "/", NULL);
    mt_text_number(&name, number, 10);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + name.size);
}
