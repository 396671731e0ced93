#pragma once

#include "bus/service.h"

/* Follows logind's PrepareForSleep from now on, where there is a system bus, and has it wait for the workers to end. */
void sleep_follow(service *host);
