/* The further inputs of a step: files, or results of earlier steps. */
#pragma once

#include "formats/step.h"

/* Calls `visit` for each that the step was given: its name, its kind, and a path or "@N". Stops at the first negative
 * result and returns it. */
typedef int (*step_input_visitor)(const char *name, const char *kind, const char *path, void *data);
int step_visit_inputs(const step *self, step_input_visitor visit, void *data);

/* The N of "@N", which stands for the result of the Nth module rather than for a file; else -1. */
int step_reference(const char *path);

/* Has the service check the step's parameters, with blank pictures for its inputs. A mistake is then told once, before
 * any file is read. */
int step_check(gpc_client *client, const step *self, failure *why);
