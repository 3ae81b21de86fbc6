#include "cli/top/screen.h"

#define NCURSES_WIDECHAR 1

#include <curses.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "common/report/phrase.h"

enum {
    ESCAPE = 27,
    ESCAPE_WAIT_MS = 50,
    CONTROL_L = 12,
    /* Parameters of the escapes that pages have. */
    CODE_BOLD = 1,
    CODE_FAINT = 2,
    CODE_REVERSE = 7,
    CODE_BLACK = 30,
};

static const struct {
    int key;
    enum press press;
} keys[] = {
    {KEY_UP, PRESS_UP},
    {'k', PRESS_UP},
    {KEY_DOWN, PRESS_DOWN},
    {'j', PRESS_DOWN},
    {KEY_PPAGE, PRESS_PAGE_UP},
    {'b', PRESS_PAGE_UP},
    {KEY_NPAGE, PRESS_PAGE_DOWN},
    {' ', PRESS_PAGE_DOWN},
    {KEY_HOME, PRESS_FIRST},
    {'g', PRESS_FIRST},
    {KEY_END, PRESS_LAST},
    {'G', PRESS_LAST},
    {'\n', PRESS_OPEN},
    {KEY_ENTER, PRESS_OPEN},
    {KEY_RIGHT, PRESS_OPEN},
    {ESCAPE, PRESS_BACK},
    {KEY_LEFT, PRESS_BACK},
    {KEY_BACKSPACE, PRESS_BACK},
    {'\t', PRESS_NEXT},
    {'?', PRESS_HELP},
    {'h', PRESS_HELP},
    {KEY_F(1), PRESS_HELP},
    {'q', PRESS_QUIT},
    {'Q', PRESS_QUIT},
};

/* ncurses has one screen, and handlers have no owner. */
static SCREEN *screen;
static bool coloured;
static bool unicode;
static volatile sig_atomic_t ending_signal;

static void restore(void)
{
    if (screen && !isendwin())
        endwin();
}

static void on_end(int number)
{
    ending_signal = number;
}

/* Not safe in a handler, but there is nothing left to lose. */
static void on_fault(int number)
{
    restore();
    raise(number);
}

static void catch_signals(void)
{
    static const int ends[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    struct sigaction end = {.sa_handler = on_end};
    struct sigaction fault = {.sa_handler = on_fault, .sa_flags = SA_RESETHAND};

    for (size_t i = 0; i < COUNT_OF(ends); i++)
        sigaction(ends[i], &end, NULL);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigaction(faults[i], &fault, NULL);
}

int screen_open(const struct render_style *style, struct error *err)
{
    catch_signals();
    atexit(restore);
    screen = newterm(NULL, stdout, stdin);
    if (!screen || !tigetstr("cup")) {
        screen_close();
        return error_set(err, "this terminal's type (TERM) is unknown, or it "
                              "cannot place its cursor");
    }
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, TRUE);
    set_escdelay(ESCAPE_WAIT_MS);
    unicode = style->unicode;
    coloured = style->colour && has_colors() && start_color() == OK &&
               use_default_colors() == OK;
    for (short colour = COLOR_RED; coloured && colour <= COLOR_WHITE; colour++)
        init_pair(colour, colour, -1);
    return 0;
}

void screen_close(void)
{
    restore();
    if (screen)
        delscreen(screen);
    screen = NULL;
    if (ending_signal) {
        signal(ending_signal, SIG_DFL);
        raise(ending_signal);
    }
}

int screen_rows(void)
{
    return LINES;
}

int screen_columns(void)
{
    return COLS;
}

enum press screen_await_press(int timeout_ms)
{
    int key;

    timeout(timeout_ms);
    key = getch();
    if (ending_signal || !isatty(STDIN_FILENO))
        return PRESS_QUIT;
    if (key == CONTROL_L)
        clearok(stdscr, TRUE);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (keys[i].key == key)
            return keys[i].press;
    }
    return key == ERR ? PRESS_NONE : PRESS_OTHER;
}

/* text is just past the escape character. Returns the end of the sequence. */
static const char *obey(const char *text)
{
    while (*text == '[' || *text == ';') {
        char *end;
        long code = strtol(text + 1, &end, 10);

        if (code == 0)
            attrset(A_NORMAL);
        else if (code == CODE_BOLD)
            attron(A_BOLD);
        else if (code == CODE_FAINT)
            attron(A_DIM);
        else if (code == CODE_REVERSE)
            attron(A_REVERSE);
        else if (coloured)
            color_set((short)(code - CODE_BLACK), NULL);
        text = end;
    }
    return text + (*text == 'm');
}

/* Returns the bytes that it took. What the terminal cannot show becomes as many
 * question marks as its layout allows for. */
static size_t draw_character(const char *text, int row, int *column)
{
    mbstate_t state = {0};
    wchar_t wide = (unsigned char)*text;
    size_t length = unicode ? mbrtowc(&wide, text, MB_CUR_MAX, &state) : 1;
    bool shown =
        length <= MB_CUR_MAX && (unicode || wide < 0x80) && wcwidth(wide) >= 0;
    int width = shown ? wcwidth(wide) : phrase_byte_width(*text);

    if (*column + width <= COLS && shown)
        mvaddnwstr(row, *column, &wide, 1);
    else if (*column + width <= COLS && width > 0)
        mvaddnstr(row, *column, "??", width);
    *column += width;
    return shown ? length : 1;
}

static void draw_line(const char *text, int row)
{
    attrset(A_NORMAL);
    for (int column = 0; *text && column < COLS;) {
        if (*text == ESCAPE)
            text = obey(text + 1);
        else
            text += draw_character(text, row, &column);
    }
}

void screen_show(const struct page *page, size_t first, const char *footer)
{
    erase();
    for (int row = 0; row < LINES - 1 && first + row < page->count; row++)
        draw_line(page->lines[first + row], row);
    draw_line(footer, LINES - 1);
    refresh();
}
