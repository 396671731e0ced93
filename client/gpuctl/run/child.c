#include "gpuctl/run/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/cleanup.h"

static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH, SIGCONT};
static volatile sig_atomic_t child;
static int wakeup = -1;

/* The terminal's signals go to the whole group, so the program has those already; but a hang-up goes to the leader of
 * the session alone. What the program itself sent must not come back to it. */
static void on_signal(int number, siginfo_t *origin, void *context)
{
    (void)context;
    int saved = errno;
    bool has_it = origin->si_code == SI_KERNEL ? number != SIGHUP || getsid(0) != getpid() : origin->si_pid == child;
    if (number == SIGCHLD)
        eventfd_write(wakeup, 1);
    else if (child > 0 && !has_it)
        kill(child, number);
    errno = saved;
}

static void catch_signals(void)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < sizeof passed_on / sizeof *passed_on; i++)
        sigaction(passed_on[i], &action, NULL);
    sigaction(SIGCHLD, &action, NULL);
    signal(SIGPIPE, SIG_IGN); /* the program may outlive the reader of our messages */
}

int child_start(char **argv, char **variables)
{
    int report[2];
    wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wakeup < 0 || pipe2(report, O_CLOEXEC) < 0)
        return -errno;
    CLEANUP(close_fd) int failure_of_exec = report[0];

    /* The handlers come after the fork, so that the program inherits what gpuctl inherited. */
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
    child = fork();
    int number = child < 0 ? errno : 0;
    if (child == 0) {
        signal(SIGCHLD, inherited);
        sigprocmask(SIG_SETMASK, &before, NULL);
        execvpe(argv[0], argv, variables);
        (void)!write(report[1], &errno, sizeof errno);
        _exit(EXIT_FAILURE);
    }
    catch_signals();
    sigdelset(&before, SIGCHLD);
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(report[1]);
    (void)!read(failure_of_exec, &number, sizeof number);
    return number ? -number : wakeup;
}

bool child_has_ended(int *status)
{
    eventfd_read(wakeup, &(eventfd_t){0});
    siginfo_t ended = {0};
    pid_t pid = child;
    if (waitid(P_PID, (id_t)pid, &ended, WEXITED | WNOHANG | WNOWAIT) < 0 || ended.si_pid == 0)
        return false;
    child = 0; /* before its number is free for another process */
    return waitpid(pid, status, 0) == pid;
}

int child_imitate(int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(status));
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* ours would overwrite the program's */
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}
