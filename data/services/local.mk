servicesdir = $(pkgdatadir)/services
dist_services_DATA = data/services/memtraced.service data/services/trace-daemon.conf
dist_services_SCRIPTS = data/services/memtraced.procd data/services/memtraced.sysv
