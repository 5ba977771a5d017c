# Each part of the project has its rules in mk/. Sources are found by folder, so a new file needs no entry here.

ifneq ($(shell uname -s),Linux)
$(error barepmu builds and runs only on Linux, and this is $(shell uname -s))
endif

VERSION := 0.1.0
HOST_ARCH := $(shell uname -m)
# `make clean` removes this folder, so only make's arguments may name it, and never the environment.
BUILD := build
CLANG ?= clang
LLD ?= ld.lld
# Some tests only wait, and one more job keeps the cores busy meanwhile.
JOBS ?= $(shell expr $$(nproc) + 1)

ifneq ($(words $(BUILD)),1)
$(error BUILD must name one folder, with no space in it)
endif

# A chosen compiler brings the linker and the LLVM tools that lie beside it.
TOOLS_FIRST = $(addsuffix :,$(dir $(realpath $(shell command -v $(filter-out clang,$(lastword $(CLANG))) 2>/dev/null))))
export PATH := $(TOOLS_FIRST)$(PATH)

# When it compiles for bare metal, clang may not look in these by itself.
HEADER_FOLDERS := /usr/local/include /usr/include

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wundef -Wvla \
	$(if $(filter 1,$(WERROR)),-Werror)
COMMON_FLAGS := -std=gnu11 -O2 -g -I. -I$(BUILD)/include -ffile-compilation-dir=. $(WARNINGS)
FREESTANDING_FLAGS := $(COMMON_FLAGS) -ffreestanding -fno-pic -fno-stack-protector -fno-asynchronous-unwind-tables \
	-fno-delete-null-pointer-checks -fno-strict-aliasing
HOSTED_FLAGS := $(COMMON_FLAGS) -D_GNU_SOURCE
HOSTED_LINK := $(CLANG) -fuse-ld=lld --ld-path=$(LLD)

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.SUFFIXES:
.PHONY: all compile clean FORCE

Q := $(if $(V),,@)

# $(call sources,FOLDERS): the C and assembly files directly in them.
sources = $(eval SOURCE_FOLDERS += $1)$(sources_in)
sources_in = $(sort $(wildcard $(addsuffix /*.c,$1) $(addsuffix /*.S,$1)))
SOURCE_FOLDERS :=
# $(call objects,FLAVOUR,SOURCES)
objects = $(patsubst %,$(BUILD)/obj/$1/%.o,$2)
# $(call quoted,TEXT): as one word of the shell.
quoted = '$(subst ','\'',$1)'
# $(call remember,SHELL-WORDS) is a recipe that writes them, a line each. An unchanged file keeps its time.
remember = @text=$$(printf '%s\n' $1); [ "$$text" = "$$(cat $@ 2>/dev/null)" ] || \
	{ mkdir -p $(@D) && printf '%s\n' "$$text" >$@; }

# Whatever is linked depends on these, since no file's time shows that a source has gone.
RELINK := $(BUILD)/obj/linker.used Makefile $(wildcard mk/*.mk)

# $(call note_inputs[,PRODUCT-INSIDE]) ends the recipe of a file that ships. It lists the Makefile, then what make would
# look at, by which host/support/build_tree.c refuses a stale file. A commit alone makes nothing stale.
note_inputs = @{ realpath --relative-to=$(BUILD) Makefile; { \
	printf '%s\n' $(filter-out %.o,$^) $(foreach object,$(filter %.o,$^),$(call settings_of,$(object))); \
	$(foreach folder,$(searched_folders),echo $(folder) $(words $(call sources_in,$(folder)));) \
	$(if $1,tail -n +2 $(BUILD)/obj/$1.inputs;) \
	cat /dev/null $(patsubst %.o,%.d,$(filter %.o,$^)) | tr -s ' :\\' '\n' | grep -v -e '\.o$$' -e '/version\.h$$'; \
	} | LC_ALL=C sort -u; } >$(BUILD)/obj/$(@F).inputs
# The first two names of an object's path are its flavour and its part of the project.
path_word = $(word $1,$(subst /, ,$(2:$(BUILD)/obj/%=%)))
settings_of = $(BUILD)/obj/compiler.used $(BUILD)/obj/$(call path_word,1,$1)/flags.used
parts_used = $(sort $(foreach object,$(filter %.o,$^),$(call path_word,2,$(object))))
searched_folders = $(sort $(filter $(parts_used) $(parts_used:=/%),$(SOURCE_FOLDERS)))

# $(eval $(call flavour,NAME,SOURCES)) compiles and lints SOURCES with $(NAME_FLAGS).
# A file that several flavours share is linted with the first.
define flavour
$(BUILD)/obj/$1/flags.used: FORCE
	$$(call remember,$$(call quoted,$$($1_FLAGS)))
$(BUILD)/obj/$1/%.o: % $(BUILD)/obj/$1/flags.used $(BUILD)/obj/compiler.used | $(BUILD)/include/version.h
	@mkdir -p $$(@D)
	$(Q)$(CLANG) $$($1_FLAGS) -MMD -MP -c $$< -o $$@
$(BUILD)/obj/$1/%.tidy: % $(BUILD)/obj/$1/%.o .clang-tidy
	$(Q)clang-tidy --quiet $$< -- $$($1_FLAGS) >$$@ 2>&1 || { cat $$@; false; }
$(call flavour_more,$1,$2)
endef

# $(eval $(call flavour_more,NAME,SOURCES)) adds files to a flavour.
define flavour_more
TIDY_STAMPS += $(patsubst %,$(BUILD)/obj/$1/%.tidy,$(filter-out $(TIDIED),$(filter %.c,$2)))
TIDIED += $2
COMPILED += $(addprefix $1:,$2)
-include $(patsubst %,$(BUILD)/obj/$1/%.d,$2)
endef

LIB_SOURCES := $(call sources,lib lib/script)
FREESTANDING_SOURCES := $(call sources,lib/freestanding)
TIDY_STAMPS :=
TIDIED :=
# FLAVOUR:SOURCE for every source in each of its flavours.
COMPILED :=
# What is installed beside the command.
SHIPPED :=

# git's own --dirty overlooks a file that it does not track, though that is built and shipped like any other.
UNTRACKED = $(shell git ls-files --others -- $(TIDIED) $(wildcard mk/*.mk scripts/*.pmu docs/*.md) 2>/dev/null)
DESCRIBED = $(if $(wildcard .git),$(shell git describe --always --abbrev=12 --dirty --exclude='*' 2>/dev/null))
COMMIT = $(or $(foreach id,$(DESCRIBED),$(if $(UNTRACKED),$(id:-dirty=)-dirty,$(id))),unknown)
DEFINE := \#define

$(BUILD)/include/version.h: FORCE
	$(call remember,'$(DEFINE) BAREPMU_VERSION "$(VERSION)"' '$(DEFINE) BAREPMU_COMMIT "$(COMMIT)"' \
		'$(DEFINE) BAREPMU_CLANG "$(lastword $(CLANG))"')

$(BUILD)/obj/compiler.used: FORCE | $(BUILD)/include/version.h
	$(call remember,$(call quoted,$(CLANG)) "$$($(CLANG) --version | head -n 1)")

$(BUILD)/obj/linker.used: FORCE | $(BUILD)/include/version.h
	$(call remember,$(call quoted,$(LLD) $(LDFLAGS)) "$$($(LLD) --version)" $(sort $(TIDIED)))

FIRST_RULES := mk/kernel.mk
LAST_RULES := mk/unit.mk mk/fuzz.mk mk/lint.mk
include $(FIRST_RULES) $(filter-out $(FIRST_RULES) $(LAST_RULES),$(sort $(wildcard mk/*.mk))) $(LAST_RULES)

all: $(SHIPPED)

# What run.sh builds: first what the targets of the first architecture need, and for any other target all that QEMU boots.
.PHONY: first-run every-target
every-target: first-run $(filter-out %.efi,$(SHIPPED))

# All that ships, and every other C file once.
compile: all $(TIDY_STAMPS:.tidy=.o)

clean:
	rm -rf $(BUILD)
