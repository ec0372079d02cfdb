################################################################################
#
# memtrace
#
################################################################################

# The tarball of `make dist` goes in the top folder of this external tree.
MEMTRACE_VERSION = 0.1.0
MEMTRACE_SITE = $(BR2_EXTERNAL_MEMTRACE_PATH)
MEMTRACE_SITE_METHOD = file
MEMTRACE_LICENSE = MIT
MEMTRACE_LICENSE_FILES = LICENSE
MEMTRACE_INSTALL_STAGING = YES
MEMTRACE_CONF_OPTS = --disable-viewer

ifeq ($(BR2_PACKAGE_ZSTD),y)
MEMTRACE_DEPENDENCIES += zstd
MEMTRACE_CONF_OPTS += --with-zstd
else
MEMTRACE_CONF_OPTS += --without-zstd
endif

define MEMTRACE_INSTALL_TARGET_CMDS
	$(INSTALL) -D -m 0755 $(@D)/memtraced $(TARGET_DIR)/usr/bin/memtraced
	$(INSTALL) -D -m 0755 $(@D)/libmemtrace.so $(TARGET_DIR)/usr/lib/libmemtrace.so
endef

$(eval $(autotools-package))
