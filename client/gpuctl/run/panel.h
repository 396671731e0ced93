/* gpuctl's end of the switchboard. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "layer/switchboard.h"

typedef struct {
    switchboard *board;
    int memory, notes[2];
} panel;

/* It stays open for the life of the process. */
int panel_open(panel *self, failure *why);

/* The environment under which a program gets the layer, for g_strfreev(). */
char **panel_environment(const panel *self, const char *layer_path);

/* Sets the switches as these answers of the service have them. A rule for a file among the `builds` that crashed
 * also keeps it from being built. */
void panel_set(panel *self, json_object *rules, json_object *devices, json_object *builds);

/* False if no note is waiting. Its texts are ended, and but for a log printable. */
bool panel_read_note(const panel *self, note *taken);

/* Ends the texts of a scene that the program wrote, and makes them printable. */
void panel_tidy_scene(scene *where);
