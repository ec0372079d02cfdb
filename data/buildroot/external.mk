include $(BR2_EXTERNAL_MEMTRACE_PATH)/package/memtrace/memtrace.mk
