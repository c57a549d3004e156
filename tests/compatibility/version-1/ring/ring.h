#ifndef RING_H
#define RING_H

#include <stdbool.h>

#define RING_SIZE 4

/* A queue of fixed size. A zeroed one is empty. */
struct ring {
    int items[RING_SIZE];
    unsigned head; /* the oldest item */
    unsigned count;
};

/* Whether a push into a full ring replaces the oldest item, or is refused. */
void ring_set_overwrite(bool on);
bool ring_push(struct ring *r, int value);
bool ring_pop(struct ring *r, int *value);
/* How many items were refused or replaced, in all rings. */
unsigned ring_dropped(void);

#endif
