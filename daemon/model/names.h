/* Modules and devices by the names that people type. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* `modules` maps each name to its declaration. Case, spaces, punctuation and a final ".cl" do not matter. */
int names_find_module(const json_object *modules, const char *typed, json_object **module, failure *why);

/* For "PROGRAM:NAME", which names a module that only another program has: a new declaration, with "name" and "program".
 * NULL for any other text. */
json_object *names_parse_foreign(const char *typed);

/* The index in `devices`, an array of descriptions, of the one that has this id or alone has this in its id or name.
 * -ENOTUNIQ if several have. */
int names_find_device(const json_object *devices, const char *typed, failure *why);
