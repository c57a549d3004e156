#include "menu.h"

#define PIN_CODE 2580
#define MAX_WRONG_PINS 2
#define IDLE_LIMIT_S 30
#define LOW_BATTERY 15
#define OVERHEATED 45
#define ECO_SETBACK 3

enum item { ITEM_TARGET, ITEM_ECO, ITEM_BRIGHTNESS, ITEM_COUNT };

static const struct {
    int lowest, highest, initial;
} limits[ITEM_COUNT] = {
    [ITEM_TARGET] = {5, 30, 20},
    [ITEM_ECO] = {0, 1, 0},
    [ITEM_BRIGHTNESS] = {1, 5, 3},
};

static enum screen screen;
static enum item item;
static int settings[ITEM_COUNT];
/* The value on the edit screen. It becomes a setting only with OK. */
static int draft;
static int temperature;
static unsigned idle_s;
static unsigned wrong_pins;
static bool heating;
static bool window_open;
static bool battery_low;

static void show(enum screen next)
{
    screen = next;
    idle_s = 0;
    switch (screen) {
    case SCREEN_LIST:
        lcd_show(screen, item);
        break;
    case SCREEN_EDIT:
        lcd_show(screen, draft);
        break;
    default:
        lcd_show(screen, temperature);
    }
}

static void update_backlight(void)
{
    lcd_backlight(battery_low ? 1 : settings[ITEM_BRIGHTNESS]);
}

static void regulate(void)
{
    int target = settings[ITEM_TARGET];
    if (settings[ITEM_ECO])
        target -= ECO_SETBACK;
    bool wanted = temperature < target && !window_open && screen != SCREEN_ALARM;
    if (wanted != heating) {
        heating = wanted;
        heater_switch(heating);
    }
}

static bool store(enum item which, int value)
{
    if (value == settings[which])
        return true;
    if (battery_low || !eeprom_store(which, value))
        return false;
    settings[which] = value;
    if (which == ITEM_BRIGHTNESS)
        update_backlight();
    else
        regulate();
    return true;
}

static void step(int distance)
{
    if (screen == SCREEN_LIST) {
        item = ((int)item + ITEM_COUNT + distance % ITEM_COUNT) % ITEM_COUNT;
        show(SCREEN_LIST);
    } else if (screen == SCREEN_EDIT) {
        draft += distance;
        if (draft < limits[item].lowest)
            draft = limits[item].lowest;
        else if (draft > limits[item].highest)
            draft = limits[item].highest;
        show(SCREEN_EDIT);
    }
}

void menu_init(void)
{
    for (int i = 0; i < ITEM_COUNT; i++)
        settings[i] = limits[i].initial;
    temperature = settings[ITEM_TARGET];
    update_backlight();
    show(SCREEN_HOME);
}

void on_button_menu(void)
{
    if (screen != SCREEN_HOME) {
        buzzer_beep();
        return;
    }
    item = ITEM_TARGET;
    show(SCREEN_LIST);
}

void on_button_ok(void)
{
    switch (screen) {
    case SCREEN_LIST:
        draft = settings[item];
        show(SCREEN_EDIT);
        break;
    case SCREEN_EDIT:
        if (store(item, draft))
            show(SCREEN_LIST);
        else
            buzzer_beep();
        break;
    case SCREEN_ALARM:
        if (temperature < OVERHEATED) {
            show(SCREEN_HOME);
            regulate();
        }
        break;
    default:
        break;
    }
}

void on_button_back(void)
{
    if (screen == SCREEN_EDIT)
        show(SCREEN_LIST);
    else if (screen == SCREEN_LIST)
        show(SCREEN_HOME);
}

void on_button_up(void)
{
    step(1);
}

void on_button_down(void)
{
    step(-1);
}

/* On the home screen, the knob is a short cut to the target temperature. */
void on_knob(int8_t clicks)
{
    if (screen == SCREEN_HOME) {
        item = ITEM_TARGET;
        draft = settings[item];
        screen = SCREEN_EDIT;
    }
    step(clicks);
}

void on_long_press(void)
{
    if (screen == SCREEN_HOME) {
        show(SCREEN_LOCKED);
    } else if (screen == SCREEN_EDIT) {
        draft = limits[item].initial;
        show(SCREEN_EDIT);
    }
}

/* After too many wrong codes, even the right one is refused until the panel has been left alone. */
void on_pin_entered(uint16_t code)
{
    if (screen != SCREEN_LOCKED)
        return;
    if (code == PIN_CODE && wrong_pins < MAX_WRONG_PINS) {
        wrong_pins = 0;
        show(SCREEN_HOME);
        return;
    }
    wrong_pins++;
    idle_s = 0;
    buzzer_beep();
}

void on_seconds_passed(uint8_t seconds)
{
    if (screen == SCREEN_ALARM) {
        buzzer_beep();
        return;
    }
    idle_s += seconds;
    if (idle_s < IDLE_LIMIT_S)
        return;
    wrong_pins = 0;
    show(screen == SCREEN_LOCKED ? SCREEN_LOCKED : SCREEN_HOME);
}

void on_temperature(int16_t degrees)
{
    temperature = degrees;
    if (temperature >= OVERHEATED)
        show(SCREEN_ALARM);
    else if (screen == SCREEN_HOME)
        lcd_show(screen, temperature);
    regulate();
}

void on_battery(uint8_t percent)
{
    bool low = percent < LOW_BATTERY;
    if (low == battery_low)
        return;
    battery_low = low;
    if (low)
        buzzer_beep();
    update_backlight();
}

void on_window(bool is_open)
{
    window_open = is_open;
    regulate();
}

/* A person at the panel comes first. */
bool on_remote_target(int16_t degrees)
{
    if (degrees < limits[ITEM_TARGET].lowest || degrees > limits[ITEM_TARGET].highest)
        return false;
    if (screen == SCREEN_EDIT && item == ITEM_TARGET)
        return false;
    return store(ITEM_TARGET, degrees);
}
