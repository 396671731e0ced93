/* The modules that this worker can run. */
#pragma once

#include <glib.h>

#include "base/error.h"
#include "base/json.h"
#include "gpucompute/module.h"
#include "wire/module_files.h"

/* Finds the modules, and loads the built-in ones. The others are loaded when a task names them. */
void catalogue_load(void);

/* Of module_file, by name. For each name, the first folder that has it gives the best build that can run here. */
const GPtrArray *catalogue_files(void);
/* Of module_file: those left out for having a built-in module's name. */
const GPtrArray *catalogue_impostors(void);
const char *catalogue_instruction_set(void);

int catalogue_open(const module_file *file, const gpc_module **module, failure *why);
int catalogue_find(const char *name, const gpc_module **module, failure *why);
/* Fails too if the module has another hash than `hash`, which may be NULL. */
int catalogue_find_version(const char *name, const char *hash, const gpc_module **module, failure *why);

/* NULL if the module has no such further input. */
const gpc_input *module_input(const gpc_module *module, const char *name);
int module_input_count(const gpc_module *module);

/* Parameter strings that reach every branch: the defaults, each other choice, and the declared cases. */
GPtrArray *module_cases(const gpc_module *module);

json_object *module_describe(const gpc_module *module);
