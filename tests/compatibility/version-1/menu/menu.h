/* The front panel of a thermostat. Call menu_init first; after that events may come in any order. */
#ifndef MENU_H
#define MENU_H

#include <stdbool.h>
#include <stdint.h>

void menu_init(void);

void on_button_menu(void);
void on_button_ok(void);
void on_button_back(void);
void on_button_up(void);
void on_button_down(void);
void on_knob(int8_t clicks);
void on_long_press(void);
void on_pin_entered(uint16_t code);
void on_seconds_passed(uint8_t seconds);
void on_temperature(int16_t degrees);
void on_battery(uint8_t percent);
void on_window(bool is_open);
bool on_remote_target(int16_t degrees);

/* What the board provides. */
enum screen { SCREEN_HOME, SCREEN_LIST, SCREEN_EDIT, SCREEN_LOCKED, SCREEN_ALARM };
void lcd_show(enum screen screen, int value);
void lcd_backlight(int level);
void buzzer_beep(void);
void heater_switch(bool on);
bool eeprom_store(int address, int value);

#endif
