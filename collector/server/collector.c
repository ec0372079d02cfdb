#include "collector/server/collector.h"

void mt_collector_init(MtCollector *collector, const MtOptions *options)
{
    MtModel *model = &collector->model;
    collector->options = options;
    collector->registry.model = collector->scanner.model = model;
    collector->device.model = model;
    collector->deaths_fd = -1;
    mt_meter_init(&collector->meter, model);
    mt_perf_init(&collector->perf, model);
    collector->stream.sources = (MtSources){ model, &collector->perf, &collector->device };
    mt_output_init(&collector->output, &collector->stream);
    collector->snapshots.scanner = &collector->scanner;
    collector->snapshots.cgroups = &collector->meter.cgroups;
    collector->snapshots.saver.registry = &collector->registry;
    collector->snapshots.saver.stream = &collector->stream;
    collector->join_socket.collector = collector;
    collector->process_requests.collector = collector;
    mt_viewers_init(&collector->viewers, collector);
}
