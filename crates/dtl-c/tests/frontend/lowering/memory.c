struct ring { int head; unsigned full : 1; char buf[8]; char more[1]; };
struct ring shared;

int members(struct ring *r, int i) { return r->buf[2] + r->buf[i] + r->more[i] + r->full; }
char *one_past_the_end(int i) { return &shared.buf[i]; }
int viewed(void *p) { return ((struct ring *)p)->head; }
struct ring copied(struct ring r) { return copied(r); }
void device(void) { *(volatile unsigned *)0x40020004 |= 1 << 3; }
long distance(int *a, int *b) { return b - a; }
