/* Shenandoah, with and without generations. */
#pragma once

#include "inspect/heap/collector.h"

extern const struct collector shenandoah_collector;
