EXTRA_DIST += data/buildroot data/openwrt data/yocto debian

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = data/completion/memtraced

if VIEWER
dist_completion_DATA += data/completion/memview
mimedir = $(datadir)/mime/packages
dist_mime_DATA = data/desktop/memview.xml
endif

if GTK
desktopdir = $(datadir)/applications
dist_desktop_DATA = data/desktop/memview.desktop
icondir = $(datadir)/icons/hicolor/scalable/apps
dist_icon_DATA = data/desktop/memview.svg
metainfodir = $(datadir)/metainfo
dist_metainfo_DATA = data/desktop/org.example.memview.metainfo.xml
endif
