/* A list of things to do. Each has a priority from 1 to 9, and the most urgent comes first. */
#ifndef TASKS_H
#define TASKS_H

#include <stddef.h>

struct tasks;

struct tasks *tasks_new(void);
void tasks_free(struct tasks *tasks);
/* Gives 0, or -1 if the priority is out of range or there is no memory. */
int tasks_add(struct tasks *tasks, int priority);
size_t tasks_count(const struct tasks *tasks);
/* Gives 0 past the end. */
int tasks_priority_at(const struct tasks *tasks, size_t position);

/* As text, a list is its priorities: "931". The caller frees what these two return. */
struct tasks *tasks_parse(const char *text);
char *tasks_print(const struct tasks *tasks);

#endif
