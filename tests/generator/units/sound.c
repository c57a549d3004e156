/* Correct code that a caller could misuse. None of it is a defect. */
#include <stdlib.h>
#include <string.h>

struct node { struct node *next; int value; };

extern int *current;

int first(const int *values) { return values[0] > 5 ? 1 : 0; }
int second_value(const struct node *node) { return node->next->value == 3 ? 1 : 0; }
int current_is_set(void) { return *current ? 1 : 0; }
int apply(int (*function)(int), int x) { return function(x) > 0 ? 1 : 0; }
int add(int a, int b) { return a + b; }
void copy(char *to, const char *from) { if (*from) strcpy(to, from); }
int last(const char *text, size_t length) { return length && text[length - 1] == '\n' ? 1 : 0; }

int count(const unsigned char *data, size_t size)
{
    int zeros = 0;
    for (size_t i = 0; i < size; i++)
        if (data[i] == 0)
            zeros++;
    return zeros;
}

void release(struct node *node)
{
    while (node) {
        struct node *next = node->next;
        free(node);
        node = next;
    }
}
