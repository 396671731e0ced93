/* All our formats are text, which few changes to single bytes leave whole. So most changes here swap a number, a word,
 * a value, an item of a list or a line, for an extreme or for one from another input. */
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

enum {
    REMEMBERED = 512,
    LONGEST_PIECE = 600,
};

typedef struct {
    const char *inside, *outside; /* a piece is a run of the first, or else of anything but the second */
    const char *extremes;         /* with a blank between them */
} piece_kind;

#define NUMBERS                                                                                                       \
    "0 1 2 3 4 5 7 8 9 15 16 17 31 32 33 63 64 65 100 127 128 200 250 255 256 257 511 1000 1024 4096 65535 65536 -1 " \
    "-2 -20 1048575 1048576 1048577 2147483647 2147483648 -2147483648 4294967296 4611686018427387902 "                \
    "9223372036854775807 -9223372036854775808 18446744073709551615 0.0 -0.0 0.001 0.00025 0.05 0.5 0.999 1.5 15.9 "   \
    "1e6 -1e6 1e-30 1e-320 3e38 -3e38 1e308 1e999 nan NaN inf -Infinity"

static const piece_kind kinds[] = {
    {.inside = G_CSET_DIGITS ".-", .extremes = NUMBERS},
    {.inside = G_CSET_DIGITS ".-", .extremes = NUMBERS},
    {.inside = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.", .extremes = "all auto cpu input \\u0000 \xff %s ../x"},
    {.outside = ",:{}[]<>\t\n", .extremes = "null true {} [] [[]] [null] {\"a\":{}} \"\" '' 1 1.5"},
    {.outside = ",{}[]\t\n"},
    {.outside = "\t\n"},
};

static char remembered[G_N_ELEMENTS(kinds)][REMEMBERED][LONGEST_PIECE];
static unsigned remembered_count[G_N_ELEMENTS(kinds)];

static bool belongs(const piece_kind *kind, char letter)
{
    return letter && (kind->inside ? strchr(kind->inside, letter) != NULL : !strchr(kind->outside, letter));
}

static size_t below(GRand *random, size_t limit)
{
    return g_rand_int(random) % limit;
}

/* Gives its length, which is 0 if there is none. */
static size_t find_piece(GRand *random, const piece_kind *kind, const GString *text, size_t *start)
{
    *start = below(random, text->len);
    while (*start < text->len && !belongs(kind, text->str[*start]))
        ++*start;
    size_t end = *start;
    while (end < text->len && belongs(kind, text->str[end]))
        end++;
    while (*start > 0 && belongs(kind, text->str[*start - 1]))
        --*start;
    return end - *start;
}

static void change_piece(GRand *random, GString *text)
{
    size_t which = below(random, G_N_ELEMENTS(kinds)), start;
    const piece_kind *kind = &kinds[which];
    size_t length = find_piece(random, kind, text, &start);
    g_strlcpy(remembered[which][remembered_count[which]++ % REMEMBERED], text->str + start,
              MIN(length + 1, LONGEST_PIECE));
    const char *other = remembered[which][below(random, MIN(remembered_count[which], REMEMBERED))];

    length = find_piece(random, kind, text, &start);
    g_auto(GStrv) extremes = g_strsplit(kind->extremes ? kind->extremes : "", " ", -1);
    if (extremes[0] && g_rand_boolean(random))
        other = extremes[below(random, g_strv_length(extremes))];
    if (!kind->extremes && g_rand_boolean(random))
        g_string_insert_c(text, (gssize)start, strchr(kind->outside, ',') ? ',' : '\n');
    else
        g_string_erase(text, (gssize)start, (gssize)length);
    g_string_insert(text, (gssize)start, other);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    if (size == 0 || seed % 4 == 0)
        return LLVMFuzzerMutate(data, size, room);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
    change_piece(random, text);
    size = MIN(text->len, room);
    memcpy(data, text->str, size);
    return size;
}
