# `make profile DEBUG_FILE=libjvm.debuginfo JDK=26` turns a debug file into a profile: see docs/porting.md.

.PHONY: profile

profile: OUTPUT ?= jdk$(JDK).profile
profile: $(BUILD)/gcatlas
	$(if $(and $(DEBUG_FILE),$(JDK)),,$(error Usage: make profile DEBUG_FILE=FILE JDK=RELEASE [OUTPUT=FILE]))
	@text=$$($< symbols --make-profile '$(JDK)' '$(DEBUG_FILE)') && printf '%s\n' "$$text" >'$(OUTPUT)'
	@echo "Wrote $(OUTPUT); try it with: gcatlas report TARGET --profile $(OUTPUT)"
