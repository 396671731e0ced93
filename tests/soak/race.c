/* OpenMP's threads count together, under a lock of GLib's only if there is an argument. ./threads must tell the two
 * apart before its silence means anything. */
#include <glib.h>

int main(int argc, G_GNUC_UNUSED char **argv)
{
    static GMutex lock;
    volatile int count = 0;
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 1000; i++) {
        if (argc > 1)
            g_mutex_lock(&lock);
        count++;
        if (argc > 1)
            g_mutex_unlock(&lock);
    }
    return argc > 1 && count != 2000;
}
