# `make` builds $(BUILD)/gcatlas. Installing is in cmd/packaging/packaging.mk; tests, lint and benchmarks
# are in tests/tests.mk.

VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef \
	-Wwrite-strings -Wvla -Wconversion -Wno-sign-conversion
# Debian 12's libdwarf has no pkg-config file; later ones keep their headers in a versioned directory.
DWARF_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags libdwarf 2>/dev/null))
DWARF_LIBS := $(shell $(PKG_CONFIG) --libs libdwarf 2>/dev/null || echo -ldwarf)
PROJECT_CPPFLAGS := -I. $(DWARF_CFLAGS) -D_GNU_SOURCE -DGCATLAS_VERSION='"$(VERSION)"'
PROJECT_CFLAGS := -std=gnu11 -pthread $(WARNINGS) $(if $(WERROR),-Werror)
PROJECT_LIBS := $(DWARF_LIBS) -lelf -ljansson -lncursesw -ltinfo -lzstd -llzma -llz4 -lz -lm

COMPILE = $(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS)
LINK = $(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS)

SOURCES := $(sort $(shell find cmd inspect symbols ui -name '*.c' ! -path 'cmd/packaging/*'))
PROFILES := $(sort $(wildcard symbols/profiles/*.profile))
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o) $(BUILD)/obj/profile_texts.o
LIBRARY := $(BUILD)/libgcatlas.a

.DELETE_ON_ERROR:
.PHONY: all clean

all: $(BUILD)/gcatlas

$(BUILD)/gcatlas: $(BUILD)/obj/cmd/main.o $(LIBRARY)
	$(LINK) -o $@ $^ $(PROJECT_LIBS) $(LDLIBS)

$(LIBRARY): $(filter-out $(BUILD)/obj/cmd/main.o,$(OBJECTS))
	@rm -f $@
	@$(AR) qcsT $@ $^

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/profile_texts.c: symbols/profiles/embed.sh symbols/profiles $(PROFILES)
	@mkdir -p $(@D)
	sh $< $(PROFILES) >$@

$(BUILD)/obj/profile_texts.o: $(BUILD)/profile_texts.c
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d)
include cmd/packaging/packaging.mk
include symbols/profiles/profiles.mk
-include tests/tests.mk
