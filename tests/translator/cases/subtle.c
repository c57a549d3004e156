/* Code on which a wrong row can easily look right. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct buffer { char *data; int length; };
struct packet { int length; char text[1]; };

void send_buffer(struct buffer *buffer);
void say(const char *format, ...);
int control(int request, ...);
int legacy();

int *slots[2];
int counter;
unsigned char bytes[4] = { 5 };

void clear(struct buffer *buffer) { buffer->data = 0; }
struct buffer make(void) { struct buffer buffer = { 0, 0 }; return buffer; }
int *nothing(void) { return 0; }
void send_empty(void) { struct buffer buffer = { 0, 0 }; send_buffer(&buffer); }
void quit(int status) { exit(status); }
int bump(void) { return ++counter; }
long identity(long x) { return x; }
void say_long(long x) { say("%ld", x); }
void say_int(int x) { say("%d", x); }
void say_real(double x) { say("%f %d", x, 7); }
void say_nothing(void) { say("nothing"); }
void say_by(void (*print)(const char *, ...), long x) { print("%lu", x); }
int request(long x) { return control(1, x) + control(2, (int)x); }
int old_style(long x) { return legacy(x); }
struct packet *receive(void) { struct packet *packet = calloc(1, 16); memcpy((char *)packet + 4, "abc", 4); return packet; }

int folded(int x) { return (int)strlen("abc") + abs(x); }
int copied(int x) { int y; memcpy(&y, &x, sizeof y); return y; }
int can_allocate(void) { void *block = malloc(1); int is_there = block != 0; free(block); return is_there; }
int can_grow(void) { void *block = realloc(0, 1); int is_there = block != 0; free(block); return is_there; }
