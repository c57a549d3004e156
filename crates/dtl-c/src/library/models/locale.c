/* How the C locale writes numbers and money. */

struct lconv {
    const char *texts[10];
    char counts[14];
};

static struct lconv conventions = {
    {".", "", "", "", "", "", "", "", "", ""},
    {127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127},
};

void *localeconv(void) { return &conventions; }
