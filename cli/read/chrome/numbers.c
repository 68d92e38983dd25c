#include "read/chrome/numbers.h"

#include <math.h>
#include <stdlib.h>

#include "read/scan.h"

#define NS_PER_US 1000

bool ut_chrome_integer(struct ut_text text, int64_t *number)
{
    const bool is_negative = ut_take_char(&text, '-');
    uint64_t size;
    if (!text.size || !ut_take_number(&text, &size) || text.size || size > INT64_MAX)
        return false;
    *number = is_negative ? -(int64_t)size : (int64_t)size;
    return true;
}

bool ut_chrome_real(struct ut_text text, double *number)
{
    char terminated[64], *end;
    if (!text.size || text.size >= sizeof(terminated))
        return false;
    *(char *)mempcpy(terminated, text.data, text.size) = '\0';
    *number = strtod(terminated, &end);
    return end == terminated + text.size && isfinite(*number);
}

/* False for a number with an exponent too. */
static bool parse_decimal_ns(struct ut_text text, int64_t *time_ns)
{
    const bool is_negative = ut_take_char(&text, '-');
    uint64_t whole_us;
    if (!text.size || !ut_take_number(&text, &whole_us) || whole_us >= UT_CHROME_MAX_NS / NS_PER_US)
        return false;
    int64_t tenths_ns = 0;
    if (ut_take_char(&text, '.')) {
        for (int64_t scale = NS_PER_US; text.size && ut_is_digit(*text.data); scale /= 10)
            tenths_ns += (*ut_take(&text, 1).data - '0') * scale;
    }
    const int64_t size_ns = (int64_t)whole_us * NS_PER_US + (tenths_ns + 5) / 10;
    *time_ns = is_negative ? -size_ns : size_ns;
    return text.size == 0;
}

bool ut_chrome_time_ns(struct ut_text text, int64_t *time_ns)
{
    double time_us;
    if (parse_decimal_ns(text, time_ns))
        return true;
    if (!ut_chrome_real(text, &time_us) || fabs(time_us) * NS_PER_US >= (double)UT_CHROME_MAX_NS)
        return false;
    *time_ns = (int64_t)(time_us * NS_PER_US + (time_us < 0 ? -0.5 : 0.5));
    return true;
}

void ut_chrome_type_number(struct ut_arg *arg)
{
    struct ut_text digits = arg->value;
    int64_t integer;
    double real;
    if (ut_chrome_integer(arg->value, &integer)) {
        arg->type = U_TRACE_VALUE_INT;
        arg->number.uint = (uint64_t)integer;
    } else if (ut_take_number(&digits, &arg->number.uint) && !digits.size) {
        arg->type = U_TRACE_VALUE_UINT;
    } else if (ut_chrome_real(arg->value, &real)) {
        arg->type = U_TRACE_VALUE_REAL;
        arg->number.real = real;
    } else {
        arg->type = U_TRACE_VALUE_TEXT;
    }
}
