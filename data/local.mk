EXTRA_DIST += data/buildroot data/openwrt data/yocto debian

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = data/completion/memtraced

if VIEWER
dist_completion_DATA += data/completion/memview
mimedir = $(datadir)/mime/packages
dist_mime_DATA = data/desktop/memview.xml

# `make kits` builds the kits for all ABIs, or for those in KITS. Those that are built get installed.
kitsdir = $(pkgdatadir)/kits
kits:
	$(srcdir)/scripts/build-kits . $(KITS)

install-data-local:
	for file in kits/*/*; do test ! -f "$$file" || { \
		$(MKDIR_P) "$(DESTDIR)$(pkgdatadir)/$${file%/*}" && \
		$(INSTALL_SCRIPT) "$$file" "$(DESTDIR)$(pkgdatadir)/$$file"; } || exit; done

uninstall-local:
	rm -rf "$(DESTDIR)$(kitsdir)"

distclean-local:
	rm -rf kits kit-builds

PHONY_TARGETS += kits
endif

if GTK
desktopdir = $(datadir)/applications
dist_desktop_DATA = data/desktop/memview.desktop
icondir = $(datadir)/icons/hicolor/scalable/apps
dist_icon_DATA = data/desktop/memview.svg
metainfodir = $(datadir)/metainfo
dist_metainfo_DATA = data/desktop/org.example.memview.metainfo.xml
endif
