#include <stdint.h>
struct descriptor { uint32_t ctrl; void *buf; struct descriptor *next; };
_Static_assert(sizeof(struct descriptor) == 12, "the DMA engine's layout");
int owned(const struct descriptor *d) { return d->ctrl >> 31 ? 1 : 0; }
