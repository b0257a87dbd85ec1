# `make test-libdwarf2` runs the DWARF tests on a build against conda-forge's libdwarf 2, whose
# interface differs from Debian 12's. Only symbols/dwarf sees that interface, so only it is rebuilt.

LIBDWARF2 := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/gcatlas-tests/libdwarf-2
DWARF_TESTS := tests/jvm/test_debug_files.py tests/jvm/test_dwarf_layouts.py

.PHONY: test-libdwarf2

$(LIBDWARF2)/include/libdwarf.h:
	micromamba create -q -y -p $(LIBDWARF2) -c conda-forge --no-deps libdwarf=2 libdwarf-dev=2

$(BUILD)/libdwarf2/gcatlas: $(BUILD)/obj/cmd/main.o $(LIBRARY) | $(LIBDWARF2)/include/libdwarf.h
	@mkdir -p $(@D)
	$(CC) -isystem $(LIBDWARF2)/include $(PROJECT_CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) -o $@ \
		$(wildcard symbols/dwarf/*.c) $^ -L$(LIBDWARF2)/lib -Wl,-rpath,$(LIBDWARF2)/lib $(PROJECT_LIBS)

test-libdwarf2:
	@$(INSTALL_PACKAGES) build test
	@$(MAKE) -s $(IN_PARALLEL) $(BUILD)/libdwarf2/gcatlas
	@ldd $(BUILD)/libdwarf2/gcatlas | grep -F $(LIBDWARF2)
	GCATLAS=$(abspath $(BUILD)/libdwarf2/gcatlas) $(PYTHON) -m pytest -q -n $(JOBS) --dist loadfile $(DWARF_TESTS)
