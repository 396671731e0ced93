/* Finding the devices: every ICD file is probed in a process of its own. A service does it at once. A private broker
 * puts it off until a device is asked for or its client's work is done, since a probe costs more than a small job. */
#pragma once

#include "broker/broker.h"

/* How old a probe must be before a request that misses its device has it repeated. */
enum {
    SURVEY_FOR_NAMED_MS = 2 * 1000,
    SURVEY_FOR_AUTO_MS = 60 * 1000,
};

void survey_start(broker *owner);
void survey_stop(broker *owner);

/* Starts the first survey if need be. True once that has ended. */
bool survey_require(broker *owner);
bool survey_is_complete(const broker *owner);
bool survey_is_probing(const broker *owner);

/* After the first survey: probes again what was last probed at least that long ago. */
void survey_repeat(broker *owner, uint64_t age_ms);

/* The folders of drivers and of device nodes come only with the first of their kind. Watching /etc and /dev for them
 * would wake an idle service, so requests call this. */
void survey_notice_new_folders(broker *owner);

/* For an `auto` job before the first survey has ended. True while the job should wait for it, which is briefly and
 * only if there was a GPU last time. Otherwise the survey follows later, unless nothing suggests that it would help. */
bool survey_is_worth_waiting_for(broker *owner, bool job_can_gain);
/* How long that wait was last time; 0 if there was no GPU. */
double survey_expected_ms(broker *owner);
bool survey_expects_gpu(const broker *owner);
/* NULL if there is none. */
device *survey_best_gpu(const broker *owner);

/* An `auto` job ran this module for this user before the devices were known: have it tested on any GPU that is found.
 */
void survey_remember_module(user *asking, json_object *module);

/* Starts now the survey that was put off, if any. */
void survey_catch_up(broker *owner);

/* As Manager1.ListDrivers gives them. */
json_object *survey_list_drivers(const broker *owner);
