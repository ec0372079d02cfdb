# Two ways to compile in less time, which scripts/test chooses through configure's options.

# The compiler takes a precompiled header only if it is the first thing that a file includes, and
# only if it was made with the same flags. Since this header hides an include that a source lacks,
# it is left to clang-tidy to find those.
if PRECOMPILED_HEADERS
precompiled_headers = viewer/precompiled.h.gch
if GTK
precompiled_headers += viewer/ui/precompiled.h.gch
endif
BUILT_SOURCES += $(precompiled_headers)
CLEANFILES += $(precompiled_headers) $(precompiled_headers:.gch=) $(precompiled_headers:.gch=.d)
-include $(precompiled_headers:.gch=.d)

viewer/%.o tests/viewer/%.o: FIRST_INCLUDE = -include viewer/precompiled.h
viewer/ui/%.o: FIRST_INCLUDE = -include viewer/ui/precompiled.h

# $(call precompile,HEADER,FLAGS)
precompile = $(MKDIR_P) $(@D) && \
	printf '\043include <%s>\n' config.h $(1) glib/gi18n.h >$(@:.gch=) && \
	$(CC) $(DEFS) $(DEFAULT_INCLUDES) $(filter-out -include config.h,$(VIEWER_CPPFLAGS)) $(2) \
		$(CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) -MD -MP -MF $(@:.gch=.d) -x c-header -o $@ $(@:.gch=)

viewer/precompiled.h.gch: config.h Makefile
	$(AM_V_GEN)$(call precompile,gio/gio.h)

viewer/ui/precompiled.h.gch: config.h Makefile
	$(AM_V_GEN)$(call precompile,gtk/gtk.h,$(GTK_CFLAGS))
endif

# The optimizer takes half of the compiler's time. The collector's hot files keep it, since the
# tests would otherwise lose more time than the build gains.
if UNOPTIMIZED_COLLECTOR
$(filter-out $(addprefix %-,$(collector_hot:=.o)),$(libcollector_a_OBJECTS)): override CFLAGS += -O0
endif
