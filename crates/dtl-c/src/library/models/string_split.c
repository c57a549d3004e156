/* Spans of characters from a set, and splitting at them. */

typedef unsigned long size_t;

/* One branch for the caller, whatever the size of the set. */
static int is_among(char c, const char *set) {
    int found = 0;
    for (; *set != 0; set++) found |= *set == c;
    return found;
}

size_t strspn(const char *text, const char *set) {
    size_t length = 0;
    while (is_among(text[length], set)) length++;
    return length;
}

size_t strcspn(const char *text, const char *set) {
    size_t length = 0;
    while (text[length] != 0 && !is_among(text[length], set)) length++;
    return length;
}

char *strpbrk(const char *text, const char *set) {
    text += strcspn(text, set);
    return *text != 0 ? (char *)text : 0;
}

char *strtok_r(char *text, const char *separators, char **rest) {
    if (!text) text = *rest;
    text += strspn(text, separators);
    *rest = text;
    if (*text == 0) return 0;
    char *end = text + strcspn(text, separators);
    if (*end != 0) *end++ = 0;
    *rest = end;
    return text;
}

char *strtok(char *text, const char *separators) {
    static char *rest;
    return strtok_r(text, separators, &rest);
}

char *strsep(char **rest, const char *separators) {
    char *text = *rest;
    if (!text) return 0;
    char *end = strpbrk(text, separators);
    if (end) *end++ = 0;
    *rest = end;
    return text;
}
