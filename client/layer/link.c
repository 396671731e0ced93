#include "layer/link.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/environment.h"

enum {
    RETELL_US = 250 * 1000,
    READY_POLL_US = 500,
};

static switchboard *board;
static char memory_path[64];
static int notes = -1;
static ino_t notes_inode;

static bool open_notes(const char *path)
{
    /* As a reader too, so that no write raises SIGPIPE once gpuctl has gone. */
    notes = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    struct stat file = {0};
    bool is_pipe = fstat(notes, &file) == 0 && S_ISFIFO(file.st_mode);
    notes_inode = file.st_ino;
    return is_pipe;
}

/* The pid may be another's by now, so nothing is opened but a memfd, and nothing written without the magic. */
static bool map_board(void)
{
    g_autofree char *target = g_file_read_link(memory_path, NULL);
    if (!target || !g_str_has_prefix(target, "/memfd:"))
        return false;
    CLEANUP(close_fd) int memory = open(memory_path, O_RDWR | O_CLOEXEC);
    struct stat file;
    if (fstat(memory, &file) < 0 || file.st_size != sizeof *board)
        return false;
    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    return board != MAP_FAILED && board->magic == SWITCHBOARD_MAGIC;
}

bool link_open(void)
{
    const char *address = g_getenv(LAYER_ADDRESS_VARIABLE);
    g_auto(GStrv) parts = g_strsplit(address ? address : "", ":", 0);
    if (g_strv_length(parts) != 3)
        return false;
    snprintf(memory_path, sizeof memory_path, "/proc/%s/fd/%s", parts[0], parts[1]);
    g_autofree char *notes_path = g_strdup_printf("/proc/%s/fd/%s", parts[0], parts[2]);
    if (!map_board() || !open_notes(notes_path)) {
        fprintf(stderr, "gpuctl: no rule holds in %s, since `gpuctl run` has ended or lies outside its sandbox\n",
                program_invocation_short_name);
        return false;
    }
    board->attached = true;
    return true;
}

static bool is_switched_off(const char *name, const char *other_name, const char *device)
{
    while (!board->ready && access(memory_path, F_OK) == 0)
        g_usleep(READY_POLL_US);

    uint64_t off = 0;
    for (unsigned i = 0; i < MIN(board->switch_count, SWITCHBOARD_SWITCHES); i++)
        if (g_str_equal(board->switches[i].name, name) || g_str_equal(board->switches[i].name, other_name))
            off |= board->switches[i].off;
    unsigned index = 0, count = off ? MIN(board->device_count, SWITCHBOARD_DEVICES) : 0;
    while (index < count && !g_str_equal(board->devices[index], device))
        index++;
    return off >> (index < count ? index : SWITCHBOARD_UNLISTED_DEVICE) & 1;
}

bool link_is_disabled(const char *module, const char *device)
{
    return is_switched_off(switchboard_rule_name(module), "all", device);
}

bool link_is_not_to_be_built(const char *file, const char *device)
{
    return is_switched_off(file, file, device);
}

void link_describe(scene *where, const caller *who)
{
    g_strlcpy(where->program, who->host->name ? who->host->name : program_invocation_short_name, sizeof where->program);
    g_strlcpy(where->process, program_invocation_short_name, sizeof where->process);
    g_strlcpy(where->module, who->module ? who->module : "", sizeof where->module);
    g_strlcpy(where->device, device_name(who->device), sizeof where->device);
}

void link_note(note_kind kind, const caller *who, int status, const char *text)
{
    note sent = {.kind = kind, .pid = getpid(), .status = status, .time = g_get_real_time()};
    link_describe(&sent.where, who);
    g_strlcpy(sent.text, text ? text : "", sizeof sent.text);
    struct stat file; /* a program that closes all its files may have given the number to one of its own */
    if (fstat(notes, &file) == 0 && S_ISFIFO(file.st_mode) && file.st_ino == notes_inode)
        (void)!write(notes, &sent, sizeof sent);
}

void link_note_run(note_kind kind, const caller *who, int status, const char *text)
{
    typedef struct {
        note_kind kind;
        int status;
        const char *text;
        cl_device_id device;
        int64_t time;
    } telling;
    static GMutex lock;
    static GHashTable *told; /* by module */

    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    if (!told)
        told = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    telling now = {kind, status, text, who->device, g_get_monotonic_time()};
    const telling *then = g_hash_table_lookup(told, who->module);
    if (then && then->kind == kind && then->status == status && then->text == text && then->device == now.device &&
        now.time - then->time < RETELL_US)
        return;
    g_hash_table_insert(told, (void *)who->module, g_memdup2(&now, sizeof now));
    link_note(kind, who, status, text);
}

post *link_claim_post(void)
{
    for (post *each = board->posts; each < board->posts + SWITCHBOARD_THREADS; each++)
        if (atomic_compare_exchange_strong(&each->pid, &(int){0}, getpid()))
            return each;
    return NULL;
}

/* A driver that gives up by calling exit() leaves its thread's post standing. */
__attribute__((destructor)) static void leave_posts(void)
{
    for (size_t i = 0; notes >= 0 && i < SWITCHBOARD_THREADS; i++)
        if (!board->posts[i].call[0])
            atomic_compare_exchange_strong(&board->posts[i].pid, &(int){getpid()}, 0);
}
