#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include "facts.h"

struct node { int value; struct node *next; char tail[1]; };
static int table[3][4] = {{1, 2}, {5, 6, 7, 8}}, *inner = &table[1][2], *end = table[2] + 4;
static const char *words[] = {"one", "two" + 1, &"three"[2]};
static struct node ring = {7, &ring};
static ptrdiff_t address = (ptrdiff_t)&table;

static int twice(int x) { return 2 * x; }
static int negate(int x) { return -x; }
static int (*const operations[])(int) = {twice, &negate};
static int (*pick(int which))(int) { return operations[which]; }
static int (*row(int which))[4] { return &table[which]; }
static int length(int array[static 4]) { return sizeof(&array[0]) + array[1]; }

static int trace(int rows, int columns, int matrix[rows][columns])
{
    int sum = sizeof *matrix;
    for (int i = 0; i < rows; i++)
        sum += matrix[i][i];
    return sum;
}

int main(void)
{
    int a[5] = {10, 20, 30, 40, 50}, *p = a, **pp = &p, n = 3;
    void *v = a;
    I(*p++); I(*++p); I(p[-1]); I(2[a]); I(*(1 + p)); I(p - a); I(a - p); I(&a[5] - p); I(**pp); I((*pp)[1]);
    I(p > a); I(p == &a[2]); I(!p); I(p != NULL); I(*(int *)(v + 4)); I(*(p -= 2)); I(*(p += 4u)); I((*p)--); I(*p);
    I(sizeof a); I(sizeof &a); I(sizeof *&a); I(sizeof(a + 0)); I(sizeof(0, a)); I(sizeof "abc"); I(sizeof table[0]);
    I(*inner); I(end - inner); I(table[1][3]); I((*row(1))[1]); I(length(a)); I(address == (ptrdiff_t)table);
    S(words[0]); S(words[1]); S(words[2]); I(ring.next->next->value); I("abc"[1]); S(__func__);
    I(pick(0)(4)); I((*pick(1))(4)); I((**operations)(1)); I(pick(0) == twice); I((n ? negate : twice)(2));
    I(*(int *)((uintptr_t)a + 8)); I((uintptr_t)&a[1] - (uintptr_t)a); I(((unsigned char *)a)[4]); I((long)(char *)-1);
    I(offsetof(struct node, next)); I(offsetof(struct node, tail[n])); I((size_t)&((struct node *)0)->tail);
    TYPE(n ? p : NULL); TYPE(n ? p : v); TYPE(n ? v : "a"); TYPE(n ? words[0] : v); TYPE(n ? 0 : p); TYPE("a"); TYPE(p - p);
    S("a\tb\\\"\101\x42" "3\u00e9"); I(sizeof L"ab"); I(L"aé"[1]); I(u"\U0001F600"[1]); I(sizeof u8"é"); I(sizeof("a" L"b"));

    struct node *grown = malloc(sizeof *grown + 8);
    grown->tail[6] = 'x';
    I(grown->tail[6]);
    free(grown);

    int square[n][n + 1];
    typedef char line[n++];
    line text;
    memset(square, 0, sizeof square);
    square[1][1] = 4, square[2][2] = 5;
    int (*cursor)[n] = square;
    I(sizeof square); I(sizeof square[0]); I(sizeof text); I(sizeof(line)); I(sizeof(int[n])); I(trace(3, 4, square));
    I((*++cursor)[1]); I(&square[2] - cursor); I(sizeof *cursor);
    for (int size = 1; size < 3; size++) {
        char buffer[size], *extra = __builtin_alloca(size);
        I(sizeof buffer + (extra[size - 1] = 1));
    }
}
