/* A thruster: its fuel valve, its flame and its throttle are three things that happen at once. */
#include <stdbool.h>

#define TANK 2
#define REFUSED (-1)

struct thruster {
    bool is_powered;
    bool is_feeding;
    bool is_burning;
    bool is_thrusting;
    int fuel;
};

/* The hardware. */
void valve_set(bool is_open);
void igniter_spark(void);

void thruster_init(struct thruster *thruster)
{
    *thruster = (struct thruster){ .fuel = TANK };
}

/* With no fuel coming, the flame goes out and the thrust ends. */
static void cut_fuel(struct thruster *thruster)
{
    valve_set(false);
    thruster->is_feeding = false;
    thruster->is_burning = false;
    thruster->is_thrusting = false;
}

int thruster_power_on(struct thruster *thruster)
{
    if (thruster->is_powered)
        return REFUSED;
    thruster->is_powered = true;
    return 0;
}

int thruster_power_off(struct thruster *thruster)
{
    if (!thruster->is_powered)
        return REFUSED;
    if (thruster->is_feeding)
        cut_fuel(thruster);
    thruster->is_powered = false;
    return 0;
}

int thruster_refuel(struct thruster *thruster)
{
    if (thruster->is_powered || thruster->fuel == TANK)
        return REFUSED;
    thruster->fuel = TANK;
    return 0;
}

int thruster_open_valve(struct thruster *thruster)
{
    if (!thruster->is_powered || thruster->is_feeding || thruster->fuel == 0)
        return REFUSED;
    valve_set(true);
    thruster->is_feeding = true;
    return 0;
}

int thruster_close_valve(struct thruster *thruster)
{
    if (!thruster->is_feeding)
        return REFUSED;
    cut_fuel(thruster);
    return 0;
}

int thruster_ignite(struct thruster *thruster)
{
    if (!thruster->is_feeding || thruster->is_burning)
        return REFUSED;
    igniter_spark();
    thruster->is_burning = true;
    return 0;
}

/* One burst, which burns one unit of fuel. */
int thruster_accelerate(struct thruster *thruster)
{
    if (!thruster->is_burning)
        return REFUSED;
    thruster->is_thrusting = true;
    thruster->fuel -= 1;
    if (thruster->fuel == 0)
        cut_fuel(thruster);
    return 0;
}

int thruster_coast(struct thruster *thruster)
{
    if (!thruster->is_thrusting)
        return REFUSED;
    thruster->is_thrusting = false;
    return 0;
}
