dist_man_MANS = man/memtrace.7 man/memtraced.1
if VIEWER
dist_man_MANS += man/memview.1
endif
