# The barepmu command.

# GLib's headers count as the system's, so that our warnings spare them. Nothing newer than 2.72 may be used.
GLIB_FLAGS := $(patsubst -I%,-isystem%,$(shell pkg-config --cflags-only-I glib-2.0 2>/dev/null)) \
	-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_72 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_72

host_FLAGS := $(HOSTED_FLAGS) $(GLIB_FLAGS) -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fstack-protector-strong
HOST_SOURCES := $(call sources,host $(patsubst %/,%,$(wildcard host/*/)))
HOST_LIBS := -lelf -lglib-2.0 -ljansson -lpfm -lz -lm

$(eval $(call flavour,host,$(HOST_SOURCES) $(LIB_SOURCES)))

$(BUILD)/barepmu: $(call objects,host,$(HOST_SOURCES) $(LIB_SOURCES)) $(RELINK)
	$(Q)$(HOSTED_LINK) -Wl,-z,relro,-z,now $(filter %.o,$^) $(HOST_LIBS) -o $@
	$(note_inputs)

# The scripts that it runs or hands out.
HOST_SCRIPTS := $(addprefix $(BUILD)/barepmu-,kexec.sh host-kernel.sh nested-init-arm64.sh)
$(BUILD)/barepmu-kexec.sh: host/image/kexec.sh
$(BUILD)/barepmu-host-kernel.sh: host/nested/host-kernel.sh
$(BUILD)/barepmu-nested-init-arm64.sh: host/nested/init-arm64.sh
$(HOST_SCRIPTS): $(RELINK)
	$(Q)install -D $(filter %.sh,$^) $@
	$(note_inputs)

SHIPPED += $(HOST_SCRIPTS)
all first-run: $(BUILD)/barepmu $(HOST_SCRIPTS)

UNIT_SOURCES_host := $(filter-out host/main.c,$(HOST_SOURCES))
UNIT_LIBS_host := $(HOST_LIBS)
