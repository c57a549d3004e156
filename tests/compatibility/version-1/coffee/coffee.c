/* A coffee machine. Its owner calls coffee_tick() with the milliseconds that have passed. */
#include <stdint.h>

#define TANK_CUPS 2
#define REFUSED (-1)

#define PATIENCE_MS 4000u /* until an unused coin comes back */
#define REGRET_MS 1000u   /* in which a cup can still be cancelled */
#define HEATING_MS 2500u
#define BREWING_MS 3000u

enum coffee_phase { IDLE, PAID, HEATING, BREWING, READY };

struct coffee {
    enum coffee_phase phase;
    uint32_t elapsed_ms; /* in this phase */
    int water;           /* in cups */
};

/* The hardware. */
void coin_return(void);
void buzzer_beep(void);

void coffee_init(struct coffee *machine)
{
    *machine = (struct coffee){ .phase = IDLE, .water = TANK_CUPS };
}

static int enter(struct coffee *machine, enum coffee_phase phase)
{
    machine->phase = phase;
    machine->elapsed_ms = 0;
    return 0;
}

int coffee_coin(struct coffee *machine)
{
    if (machine->phase != IDLE || machine->water == 0)
        return REFUSED;
    return enter(machine, PAID);
}

int coffee_start(struct coffee *machine)
{
    return machine->phase == PAID ? enter(machine, HEATING) : REFUSED;
}

int coffee_cancel(struct coffee *machine)
{
    if (machine->phase == PAID || (machine->phase == HEATING && machine->elapsed_ms <= REGRET_MS)) {
        coin_return();
        return enter(machine, IDLE);
    }
    return REFUSED;
}

int coffee_take(struct coffee *machine)
{
    return machine->phase == READY ? enter(machine, IDLE) : REFUSED;
}

int coffee_refill(struct coffee *machine)
{
    if (machine->phase != IDLE || machine->water != 0)
        return REFUSED;
    machine->water = TANK_CUPS;
    return 0;
}

/* What is left of a tick after the heating counts towards the brewing. */
void coffee_tick(struct coffee *machine, uint16_t ms)
{
    machine->elapsed_ms += ms;
    if (machine->phase == PAID && machine->elapsed_ms >= PATIENCE_MS) {
        coin_return();
        enter(machine, IDLE);
    }
    if (machine->phase == HEATING && machine->elapsed_ms >= HEATING_MS) {
        machine->phase = BREWING;
        machine->elapsed_ms -= HEATING_MS;
    }
    if (machine->phase == BREWING && machine->elapsed_ms >= BREWING_MS) {
        machine->water -= 1;
        buzzer_beep();
        enter(machine, READY);
    }
}
