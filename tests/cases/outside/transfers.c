/* ALL REACHABLE, and correct: stubs fill the buffers that a description points to. */
#include <linux/i2c-dev.h>
#include <linux/i2c.h>
#include <linux/spi/spidev.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/uio.h>

struct request { const char *name; struct { int *value; long *stamp; } answer; };
int by_value(struct request request);
int query(int kind, ...);

int has_sensor(int bus)
{
    uint8_t address = 0x0F, id;
    struct i2c_msg parts[2] = { { 0x19, 0, 1, &address }, { 0x19, I2C_M_RD, 1, &id } };
    struct i2c_rdwr_ioctl_data transfer = { parts, 2 };
    if (ioctl(bus, I2C_RDWR, &transfer) < 0)
        return -1;
    if (id == 0x33)
        return 2;
    return 0;
}

int flash_is_busy(int bus)
{
    uint8_t command[2] = { 5, 0 }, status[2] = { 0, 0 };
    struct spi_ioc_transfer transfer = { .tx_buf = (uintptr_t)command, .rx_buf = (uintptr_t)status, .len = 2 };
    if (ioctl(bus, SPI_IOC_MESSAGE(1), &transfer) < 0)
        return -1;
    if (status[1] & 1)
        return 2;
    return 0;
}

int is_greeting(int socket)
{
    char head[2] = "", body[4] = "";
    struct iovec parts[2] = { { head, sizeof head }, { body, sizeof body } };
    struct msghdr message = { .msg_iov = parts, .msg_iovlen = 2 };
    if (recvmsg(socket, &message, 0) < 6)
        return -1;
    if (head[0] == 'H' && body[3] == '!')
        return 2;
    return 0;
}

int is_fresh(void)
{
    int value = 7;
    long stamp = -1;
    by_value((struct request){ "level", { &value, &stamp } });
    if (value == 3 && stamp > 5000000000)
        return 2;
    return 0;
}

int is_named_after_scaling(void)
{
    char name[8] = "";
    long size = 1;
    query(1, 0.5, &size, name);
    if (size == 1L << 40 && strcmp(name, "ab") == 0)
        return 2;
    return 0;
}
