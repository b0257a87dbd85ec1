# `make lint` and `make format`, on the whole tree or on FILES. A C file that passed is not checked again
# until it, a header of it, or the rules change.

FILES ?= $(shell find .ci cmd inspect symbols tests ui -type f)
LINT_C = $(filter %.c,$(FILES))
LINT_C_AND_H = $(filter %.c %.h,$(FILES))
LINT_PYTHON = $(filter %.py,$(FILES))
LINT_TYPED_PYTHON = $(filter tests/bench/% tests/harness/% tests/scripts/% %/structure.py,$(LINT_PYTHON))
LINT_SHELL = $(filter %.sh %.bash .ci/run,$(FILES))

CPPCHECK := cppcheck --quiet --error-exitcode=1 --inline-suppr --std=c11 --library=gnu --library=posix \
	--enable=warning,style,performance,portability --suppressions-list=.cppcheck-suppressions \
	--template=gcc

# $(call on_any,COMMAND,FILES) does nothing when there are no such files.
on_any = $(if $(2),$(1) $(2),:)

.PHONY: format lint lint-all lint-format lint-structure lint-python lint-types lint-shell

format:
	@$(call on_any,clang-format -i,$(LINT_C_AND_H))
	@$(call on_any,black -q,$(LINT_PYTHON))

lint:
	@$(INSTALL_PACKAGES) build test lint
	@$(MAKE) -s -k -Otarget $(IN_PARALLEL) lint-all

lint-all: lint-format lint-structure lint-python lint-types lint-shell $(LINT_C:%=$(BUILD)/lint/%.ok)

lint-format:
	$(call on_any,clang-format --dry-run -Werror,$(LINT_C_AND_H))
	$(call on_any,black -q --check --diff,$(LINT_PYTHON))

lint-structure:
	$(call on_any,$(PYTHON) tests/lint/structure.py,$(LINT_C_AND_H))

lint-python:
	$(call on_any,flake8,$(LINT_PYTHON))

lint-types:
	$(call on_any,mypy --cache-dir $(BUILD)/lint/mypy,$(LINT_TYPED_PYTHON))

lint-shell:
	$(call on_any,shellcheck,$(LINT_SHELL))

# All three run even if one fails, so that one pass shows everything.
$(BUILD)/lint/%.c.ok: %.c .clang-tidy .cppcheck-suppressions tests/lint/lint.mk
	mkdir -p $(@D)
	status=0; \
	$(COMPILE) -Werror -fsyntax-only -MMD -MP -MT $@ -MF $(@:.ok=.d) $< || status=1; \
	clang-tidy --quiet $< -- $(PROJECT_CPPFLAGS) $(PROJECT_CFLAGS) -fno-caret-diagnostics || status=1; \
	$(CPPCHECK) -I. $(filter -D%,$(PROJECT_CPPFLAGS)) $< || status=1; \
	exit $$status
	touch $@

-include $(wildcard $(LINT_C:%=$(BUILD)/lint/%.d))
