# `make test` and `make soak` get their own packages first, so they build in a second make. TESTS names files to run.

.PHONY: test soak test-setup package-advice lint-dependencies

# A plain `make` installs nothing, but names what is missing before the compiler complains.
ifeq ($(filter-out all install deb,$(MAKECMDGOALS)),)
$(BUILD)/include/version.h: | package-advice
endif
package-advice:
	$(Q)tools/setup advise build efi

test-setup:
	$(Q)tools/setup build efi x86 power arm nested debian test
	$(Q)$(MAKE) --silent --no-print-directory -j$(JOBS) test-programs

# Set-up may only just have installed the compiler.
TEST_ENVIRONMENT = PATH="$(TOOLS_FIRST)$$PATH" BAREPMU_BUILD="$$(realpath $(BUILD))"
RUN_TESTS = $(Q)$(TEST_ENVIRONMENT) JOBS=$(JOBS) tests/run

test: test-setup
	$(RUN_TESTS) $(TESTS)

soak: test-setup
	$(Q)tools/setup soak
	$(RUN_TESTS) --limit 14400 $(or $(TESTS),$(wildcard tests/soak/*.bats))

lint: lint-dependencies
lint-dependencies:
	$(Q)tools/check-dependencies
