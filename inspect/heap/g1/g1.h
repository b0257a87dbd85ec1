/* The Garbage-First collector. */
#pragma once

#include "inspect/heap/collector.h"

extern const struct collector g1_collector;
