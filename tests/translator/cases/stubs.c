#define _FILE_OFFSET_BITS 64
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct device { int (*read)(struct device *), (*status)(struct device *); };
struct limits { double low; long high; };
struct list { struct list *next; };

int i2c_read(uint8_t address, void *data, size_t size);
void i2c_write(uint8_t address, const uint8_t *data, size_t size);
void delay_ms(unsigned ms);
void wait_irq(void);
void log_event(const char *format, ...);
int scan(const char *format, ...);
struct limits limits(void);
struct list *lookup(int key);
_Noreturn void reset(void);
int legacy();

extern const int revision;
extern uint16_t channels[];
static int mode = 1;

int sensor_read(int16_t *out)
{
    uint8_t bytes[2] = { 0 };
    i2c_write(0x48, bytes, 1);
    for (int tries = 0; i2c_read(0x48, bytes, 2) < 0; tries++) {
        if (tries == 3)
            return -errno;
        delay_ms(10);
    }
    *out = bytes[0] << 8 | bytes[1];
    return 0;
}

int device_poll(struct device *dev) { return dev->status(dev) ? dev->read(dev) : -1; }
void main_loop(void) { for (;;) { wait_irq(); if (!mode) delay_ms(1); } }
void panic(void) { reset(); }
void quit(int status) { _exit(status); }
void report(int level) { log_event("%d %s %f", level, "high", 1.5); }
int scanned(void) { int a = 0, b = 0; return scan("%d %d", &a, &b) + a * 10 + b; }
long range(void) { struct limits l = limits(); return l.high - (long)l.low; }
int has_next(void) { return lookup(1)->next != NULL; }
int old_style(void) { return legacy(2, "x"); }
int channel(int index) { return channels[index] + revision; }
int remove_all(void) { return unlink("stubs.dtl") + system("rm stubs.dtl") + (fopen("stubs.dtl", "w") != NULL); }
static int factor(int x) { return x * 2; }
int scaled(int x) { return factor(x) + factor(x); }

int pair(void)
{
    void *first = malloc(1), *second = malloc(1);
    int count = (first != NULL) + (second != NULL) * 2;
    free(first);
    free(second);
    return count;
}

int save(const char *path)
{
    FILE *file = fopen(path, "w");
    if (!file)
        return -errno;
    fprintf(file, "header\n");
    fputs("x", file);
    fprintf(stdout, "saved %s %d %d %d %d %d %.1f\n", path, 1, 2, 3, 4, 5, 6.5);
    printf("done\n");
    return fclose(file);
}
