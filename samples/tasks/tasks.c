#include "tasks.h"

#include <stdlib.h>

struct tasks {
    int *priorities;
    size_t count, room;
};

struct tasks *tasks_new(void)
{
    return calloc(1, sizeof(struct tasks));
}

void tasks_free(struct tasks *tasks)
{
    free(tasks->priorities);
    free(tasks);
}

static int make_room(struct tasks *tasks)
{
    size_t room = tasks->room ? 2 * tasks->room : 2;
    int *priorities = realloc(tasks->priorities, room * sizeof *priorities);
    if (!priorities)
        return -1;
    tasks->priorities = priorities;
    tasks->room = room;
    return 0;
}

int tasks_add(struct tasks *tasks, int priority)
{
    size_t position = tasks->count;
    if (priority < 1 || priority > 9)
        return -1;
    if (tasks->count == tasks->room && make_room(tasks) != 0)
        return -1;
    for (; position > 0 && tasks->priorities[position - 1] < priority; position--)
        tasks->priorities[position] = tasks->priorities[position - 1];
    tasks->priorities[position] = priority;
    tasks->count++;
    return 0;
}

size_t tasks_count(const struct tasks *tasks)
{
    return tasks->count;
}

int tasks_priority_at(const struct tasks *tasks, size_t position)
{
    return position < tasks->count ? tasks->priorities[position] : 0;
}
