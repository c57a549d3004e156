#ifndef CALENDAR_H
#define CALENDAR_H

#include <stdbool.h>

enum month { JANUARY = 1, FEBRUARY, MARCH, APRIL, MAY, JUNE, JULY, AUGUST, SEPTEMBER, OCTOBER, NOVEMBER, DECEMBER };

bool is_leap_year(int year);
/* 0 if there is no such month. */
int days_in_month(int year, enum month month);

#endif
