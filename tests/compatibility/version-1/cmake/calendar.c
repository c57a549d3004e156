#include "calendar.h"

bool is_leap_year(int year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

int days_in_month(int year, enum month month)
{
    switch (month) {
    case FEBRUARY:
        return is_leap_year(year) ? 29 : 28;
    case APRIL:
    case JUNE:
    case SEPTEMBER:
    case NOVEMBER:
        return 30;
    default:
        return month >= JANUARY && month <= DECEMBER ? 31 : 0;
    }
}
