# Tests. docs/testing.md describes the targets.

# Debian's, which sees the python3-* packages whatever comes first on PATH.
PYTHON ?= /usr/bin/python3
JOBS ?= $(shell nproc)

UNIT_SOURCES := $(sort $(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/unit/support/*.c))
UNIT_OBJECTS := $(UNIT_SOURCES:%.c=$(BUILD)/obj/%.o) $(UNIT_SUPPORT)
UNIT_PROGRAMS := $(UNIT_SOURCES:tests/unit/%.c=$(BUILD)/unit/%)

.PHONY: unit

$(UNIT_PROGRAMS): $(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(UNIT_SUPPORT) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -lcmocka $(PROJECT_LIBS) $(LDLIBS)

# `make unit UNITS="arena vector"` runs only test_arena.c and test_vector.c.
unit: $(if $(UNITS),$(UNITS:%=$(BUILD)/unit/test_%),$(UNIT_PROGRAMS))
	@status=0; for program in $^; do $$program || status=1; done; exit $$status

-include $(UNIT_OBJECTS:.o=.d)
