libmvcore_a_SOURCES += \
	viewer/analysis/profile/annotation.c \
	viewer/analysis/profile/annotation.h \
	viewer/analysis/profile/diff.c \
	viewer/analysis/profile/diff.h \
	viewer/analysis/profile/entry-index.c \
	viewer/analysis/profile/entry-index.h \
	viewer/analysis/profile/merge-stacks.c \
	viewer/analysis/profile/merge-stacks.h \
	viewer/analysis/profile/profile.c \
	viewer/analysis/profile/profile.h \
	viewer/analysis/profile/tree.c \
	viewer/analysis/profile/tree.h
