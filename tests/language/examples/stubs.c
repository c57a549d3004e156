#include <stdlib.h>
#include <string.h>

void gpio_mode(int pin, int mode);
int setting_get(int key);
void store_each(void (*visit)(int value, void *context), void *context);
void *pool_alloc(size_t size);
void queue_post(char *message);

void pins_init(void) { gpio_mode(4, 1); gpio_mode(2, 0); gpio_mode(9, 1); }
int area(void) { return setting_get(1) * 10 + setting_get(2); }

static void add(int value, void *context) { *(int *)context += value; }
int total(void) { int sum = 0; store_each(add, &sum); return sum; }

char *greeting(void) { char *text = pool_alloc(3); return text ? strcpy(text, "hi") : NULL; }
void announce(int posts) { char *text = strdup("hi"); if (posts) queue_post(text); }
void discard(char *text, int times) { while (times--) free(text); }
void blank(char *text, size_t size) { memset(text, 'x', size); }
