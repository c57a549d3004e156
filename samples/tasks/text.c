#include "tasks.h"

#include <stdlib.h>

struct tasks *tasks_parse(const char *text)
{
    struct tasks *tasks = tasks_new();
    if (!tasks)
        return NULL;
    for (; *text; text++) {
        if (tasks_add(tasks, *text - '0') != 0) {
            tasks_free(tasks);
            return NULL;
        }
    }
    return tasks;
}

char *tasks_print(const struct tasks *tasks)
{
    size_t position, count = tasks_count(tasks);
    char *text = malloc(count + 1);
    if (!text)
        return NULL;
    for (position = 0; position < count; position++)
        text[position] = (char)('0' + tasks_priority_at(tasks, position));
    text[count] = '\0';
    return text;
}
