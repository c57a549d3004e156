/* The functions of <time.h> that depend on neither the clock nor the time zone. */

typedef long time_t;
enum { EOVERFLOW = 75, DAY = 86400 };
extern int *__errno_location(void);

struct tm {
    int second, minute, hour, day, month, year, weekday, day_of_year, is_summer;
    long offset;
    const char *zone;
};

static long floor_divide(long dividend, long divisor) { return dividend / divisor - (dividend % divisor < 0); }

/* Days from 1970 to the start of a month, which may lie outside 0 to 11. Years start in March, so leap days are last. */
static long days_before(long year, long month) {
    long months = year * 12 + month - 2;
    year = floor_divide(months, 12);
    long leap_days = floor_divide(year, 4) - floor_divide(year, 100) + floor_divide(year, 400);
    return year * 365 + leap_days + (153 * (months - year * 12) + 2) / 5 - 719468;
}

struct tm *gmtime_r(const time_t *time, struct tm *result) {
    long days = floor_divide(*time, DAY), seconds = (*time % DAY + DAY) % DAY;
    /* 400 years have 4,800 months and 146,097 days. The estimate is at most two months too high. */
    long months = floor_divide(days * 4800, 146097) + 1;
    months -= days < days_before(1970, months);
    months -= days < days_before(1970, months);
    long years = floor_divide(months, 12);
    if (years + 70 != (int)(years + 70)) {
        *__errno_location() = EOVERFLOW;
        return 0;
    }
    result->second = seconds % 60;
    result->minute = seconds / 60 % 60;
    result->hour = seconds / 3600;
    result->day = days - days_before(1970, months) + 1;
    result->month = months - years * 12;
    result->year = years + 70;
    result->weekday = (days % 7 + 11) % 7;
    result->day_of_year = days - days_before(1970 + years, 0);
    result->is_summer = 0;
    result->offset = 0;
    result->zone = "GMT";
    return result;
}

struct tm *gmtime(const time_t *time) {
    static struct tm result;
    return gmtime_r(time, &result);
}

time_t timegm(struct tm *date) {
    long days = days_before(date->year + 1900L, date->month) + date->day - 1;
    time_t time = days * DAY + date->hour * 3600L + date->minute * 60L + date->second;
    return gmtime_r(&time, date) ? time : -1;
}

double difftime(time_t end, time_t start) {
    return end >= start ? (double)((unsigned long)end - start) : -(double)((unsigned long)start - end);
}
