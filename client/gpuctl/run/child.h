/* The program that `gpuctl run` starts. To whoever started gpuctl, it should seem to be gpuctl itself. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Starts the program, to which signals then go. Returns a file that is readable when child_has_ended() is worth asking,
 * or -errno. */
int child_start(char **argv, char **variables);

/* `*status` is as wait() gives it. */
bool child_has_ended(int *status);

/* The exit status to return. If a signal ended the program, it ends this process too. */
int child_imitate(int status);
