#include "endpoint.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool is_host_char(char c)
{
    return isalnum((unsigned char)c) || c == '.' || c == '-';
}

enum endpoint_status endpoint_parse(const char *text, struct endpoint *out)
{
    if (strncmp(text, "tls://", 6) == 0)
        out->secure = true;
    else if (strncmp(text, "tcp://", 6) == 0)
        out->secure = false;
    else
        return BAD_SCHEME;
    text += 6;

    size_t length = 0;
    for (; is_host_char(*text); text++) {
        if (length == sizeof out->host - 1)
            return BAD_HOST;
        out->host[length++] = (char)tolower((unsigned char)*text);
    }
    out->host[length] = '\0';
    if (length == 0)
        return BAD_HOST;

    out->port = out->secure ? 443 : 80;
    if (*text == ':') {
        if (!isdigit((unsigned char)text[1]))
            return BAD_PORT;
        char *end;
        unsigned long port = strtoul(text + 1, &end, 10);
        if (port == 0 || port > UINT16_MAX)
            return BAD_PORT;
        out->port = (uint16_t)port;
        text = end;
    }
    return *text == '\0' ? ENDPOINT_OK : TRAILING_TEXT;
}
