# The tarball of `make dist` goes in OpenWrt's dl folder.
include $(TOPDIR)/rules.mk

PKG_NAME:=memtrace
PKG_VERSION:=0.1.0
PKG_RELEASE:=1

PKG_SOURCE:=$(PKG_NAME)-$(PKG_VERSION).tar.gz
PKG_HASH:=skip

PKG_LICENSE:=MIT
PKG_LICENSE_FILES:=LICENSE

PKG_INSTALL:=1
PKG_BUILD_PARALLEL:=1
# The shim has MIPS32 assembly. The programs that it traces may be MIPS16.
PKG_BUILD_FLAGS:=no-mips16 no-lto
# The same for releases before 23.05.
PKG_USE_MIPS16:=0

include $(INCLUDE_DIR)/package.mk

define Package/memtrace
  SECTION:=devel
  CATEGORY:=Development
  TITLE:=Heap profiler for embedded Linux
  DEPENDS:=@(aarch64||arm||i386||x86_64||mips||mipsel||mips64||mips64el)
endef

define Package/memtrace/description
  LD_PRELOAD=libmemtrace.so records every allocation with its stack,
  and memtraced serves them to memview on the desktop.
endef

CONFIGURE_ARGS += --disable-viewer --without-zstd

define Build/InstallDev
	$(INSTALL_DIR) $(1)/usr/include
	$(CP) $(PKG_INSTALL_DIR)/usr/include/memtrace.h $(1)/usr/include/
endef

define Package/memtrace/install
	$(INSTALL_DIR) $(1)/usr/bin $(1)/usr/lib
	$(INSTALL_BIN) $(PKG_INSTALL_DIR)/usr/bin/memtraced $(1)/usr/bin/
	$(INSTALL_BIN) $(PKG_INSTALL_DIR)/usr/lib/libmemtrace.so $(1)/usr/lib/
endef

$(eval $(call BuildPackage,memtrace))
