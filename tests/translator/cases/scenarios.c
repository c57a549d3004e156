#include <stdlib.h>

struct stack { int count, items[4]; };
struct account { long balance; };

int clock_now(void);
int last_drop_at, value;

struct stack *stack_new(void) { return calloc(1, sizeof(struct stack)); }
int stack_pop(struct stack *s) { if (!s->count) exit(1); return s->items[--s->count]; }
int stack_size(const struct stack *s) { return s->count; }
int next_id(void) { static int id; return ++id; }
int sum(const int *data, int n) { return n ? *data + sum(data + 1, n - 1) : 0; }

int stack_push(struct stack *s, int value)
{
    if (s->count == 2) {
        last_drop_at = clock_now();
        return 0;
    }
    s->items[s->count++] = value;
    return 1;
}

int transfer(struct account *from, struct account *to, long amount)
{
    from->balance -= amount;
    to->balance += amount > 100 ? 100 : amount;
    return value;
}
