/* screen.h - the whole terminal, through ncurses. One thread only.
 *
 * The terminal is restored by screen_close(), while the program is suspended,
 * and when it exits or a signal ends it. */
#ifndef CLI_TOP_SCREEN_H
#define CLI_TOP_SCREEN_H

#include "common/base/error.h"
#include "common/report/page.h"

enum press {
    PRESS_NONE,
    PRESS_OTHER, /* also a change of size */
    PRESS_UP,
    PRESS_DOWN,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_FIRST,
    PRESS_LAST,
    PRESS_OPEN,
    PRESS_BACK,
    PRESS_NEXT,
    PRESS_HELP,
    PRESS_QUIT, /* also a signal to end, or the loss of the terminal */
};

/* Returns -1, with the terminal as it was, if that cannot place its cursor. */
int screen_open(const struct render_style *style, struct error *err);

/* Ends the program, if a signal has asked for that. */
void screen_close(void);

int screen_rows(void);
int screen_columns(void);

enum press screen_await_press(int timeout_ms);

/* Shows page from its line first on, and footer on the last row. Their escapes
 * for colours and emphasis are obeyed, and long lines are cut. */
void screen_show(const struct page *page, size_t first, const char *footer);

#endif
