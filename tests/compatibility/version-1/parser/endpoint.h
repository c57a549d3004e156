#ifndef ENDPOINT_H
#define ENDPOINT_H

#include <stdbool.h>
#include <stdint.h>

struct endpoint {
    bool secure;
    char host[16];
    uint16_t port;
};

enum endpoint_status { ENDPOINT_OK, BAD_SCHEME, BAD_HOST, BAD_PORT, TRAILING_TEXT };

/* Parses "tcp://host[:port]" or "tls://host[:port]". The host comes out in lower case. */
enum endpoint_status endpoint_parse(const char *text, struct endpoint *out);

#endif
