/* gpucomputed: the command line, and how a private broker detaches from its client. */
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>

#include "base/environment.h"
#include "broker/journal.h"
#include "bus/service.h"
#include "config.h"

enum {
    EXIT_USAGE = 2,
    PRIVATE_SOCKET = 3,
};

typedef struct {
    gboolean system, session, version;
    int socket;
} arguments;

static bool parse_arguments(int argc, char **argv, arguments *given)
{
    const GOptionEntry options[] = {
        {"system", 0, 0, G_OPTION_ARG_NONE, &given->system, "Serve all users on the system bus", NULL},
        {"session", 0, 0, G_OPTION_ARG_NONE, &given->session, "Serve this user on the session bus (the default)", NULL},
        {"private", 0, 0, G_OPTION_ARG_INT, &given->socket, "Serve one client on an inherited socket", "FD"},
        {"version", 0, 0, G_OPTION_ARG_NONE, &given->version, "Show the version", NULL},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, "The broker of gpucompute. systemd, D-Bus or libgpucompute starts it when it "
                                          "is needed;\ngpuctl is the command for people.");
    g_option_context_add_main_entries(context, options, NULL);

    g_autoptr(GError) error = NULL;
    const char *complaint = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &error))
        complaint = error->message;
    else if (argc > 1)
        complaint = "it takes no arguments but options";
    else if (given->system + given->session + (given->socket >= 0) > 1)
        complaint = "give only one of --system, --session and --private";
    else if (given->socket >= 0 && sd_is_socket(given->socket, AF_UNIX, SOCK_STREAM, false) <= 0)
        complaint = "--private needs the number of an open Unix stream socket";
    if (complaint)
        fprintf(stderr, "gpucomputed: %s; see gpucomputed --help\n", complaint);
    return !complaint;
}

static int redirect(const char *path, int flags, int first, int last, failure *why)
{
    int fd = open(path, flags, 0600);
    if (fd < 0)
        return fail(why, ERROR_FAILED, "cannot open %s: %s", path, g_strerror(errno));
    for (int target = first; target <= last; target++)
        dup2(fd, target);
    if (fd > STDERR_FILENO)
        close(fd);
    return 0;
}

/* The broker may outlive its client, so it keeps none of the client's files open, and is not the child that the client
 * waits for. That child stays behind as the launcher, and exits when the broker closes the pipe that this returns. */
static int detach(int socket, failure *why)
{
    if (dup2(socket, PRIVATE_SOCKET) < 0 || fcntl(PRIVATE_SOCKET, F_SETFD, FD_CLOEXEC) < 0)
        return fail(why, ERROR_FAILED, "cannot keep the client's socket: %s", g_strerror(errno));
    closefrom(PRIVATE_SOCKET + 1);
    int r = redirect("/dev/null", O_RDWR, STDIN_FILENO, STDERR_FILENO, why);
    if (r < 0)
        return r;
    setsid();

    int ends[2];
    pid_t child = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
    if (child < 0)
        return fail(why, ERROR_FAILED, "cannot start the broker: %s", g_strerror(errno));
    if (child == 0) {
        close(ends[0]);
        return ends[1];
    }
    close(PRIVATE_SOCKET);
    close(ends[1]);
    char nothing;
    _exit(TEMP_FAILURE_RETRY(read(ends[0], &nothing, 1)) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void prepare_process(void)
{
    mallopt(M_MXFAST, 0); /* merging fast bins, for json-c's tables, was a twelfth of the broker's time per job */

    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    struct rlimit fds;
    if (getrlimit(RLIMIT_NOFILE, &fds) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){fds.rlim_max, fds.rlim_max});
}

static int run(const arguments *given, failure *why)
{
    static service self; /* modules, devices and users last as long as the process */
    broker_mode mode = given->socket >= 0 ? MODE_PRIVATE : given->system ? MODE_SYSTEM : MODE_SESSION;
    int r = settings_load(&self.broker.settings, mode, why);
    if (r < 0)
        return r;
    prepare_process();

    int launcher = mode == MODE_PRIVATE ? detach(given->socket, why) : -1;
    if (mode == MODE_PRIVATE && launcher < 0)
        return launcher;
    const char *log = g_getenv("GPUCOMPUTE_LOG");
    if (log && log[0])
        r = redirect(log, O_WRONLY | O_APPEND | O_CREAT, STDOUT_FILENO, STDERR_FILENO, why);
    return r < 0 ? r : service_run(&self, mode == MODE_PRIVATE ? PRIVATE_SOCKET : -1, launcher, why);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, ""); /* for --help; numbers and messages stay as the protocols have them */
    environment_drop_layer();
    arguments given = {.socket = -1};
    if (!parse_arguments(argc, argv, &given))
        return EXIT_USAGE;
    if (given.version) {
        puts("gpucomputed " GPC_VERSION);
        return EXIT_SUCCESS;
    }
    failure why;
    if (run(&given, &why) >= 0)
        return EXIT_SUCCESS;
    journal(EVENT_SERVICE_FAULT, NO_FIELDS, "%s", why.message);
    return EXIT_FAILURE;
}
