servicesdir = $(pkgdatadir)/services
dist_services_DATA = data/services/memtraced.service data/services/trace-daemon.conf
dist_services_SCRIPTS = data/services/memtraced.procd data/services/memtraced.sysv

# The files are written for a prefix of /usr.
install-data-hook:
	cd "$(DESTDIR)$(servicesdir)" && sed -i -e 's|/usr/bin/memtraced|$(bindir)/memtraced|g' \
		-e 's|/usr/lib/libmemtrace\.so|$(libdir)/libmemtrace.so|g' \
		$(notdir $(dist_services_DATA) $(dist_services_SCRIPTS))
