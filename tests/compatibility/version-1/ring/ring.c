#include "ring.h"

#include <stddef.h>

static bool overwrite;
static unsigned dropped;

void ring_set_overwrite(bool on)
{
    overwrite = on;
}

bool ring_pop(struct ring *r, int *value)
{
    if (r->count == 0)
        return false;
    if (value != NULL)
        *value = r->items[r->head % RING_SIZE];
    r->head = (r->head + 1) % RING_SIZE;
    r->count--;
    return true;
}

bool ring_push(struct ring *r, int value)
{
    if (r->count >= RING_SIZE) {
        dropped++;
        if (!overwrite)
            return false;
        ring_pop(r, NULL);
    }
    r->items[(r->head + r->count) % RING_SIZE] = value;
    r->count++;
    return true;
}

unsigned ring_dropped(void)
{
    return dropped;
}
