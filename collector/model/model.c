#include "collector/model/model.h"

#include "common/allocators.h"

#include "collector/model/forks.h"

MtProcess *mt_model_add_process(MtModel *model, const MtGreeting *greeting, uint32_t pid)
{
    MtProcess *process = mt_process_new(model, greeting, model->last_serial + 1, pid);
    if (!process)
        return NULL;
    model->last_serial++;
    MtProcess **link = &model->processes;
    while (*link)
        link = &(*link)->next;
    return *link = process;
}

MtProcess *mt_model_find_pid(const MtModel *model, uint32_t pid)
{
    MtProcess *latest = NULL;
    for (MtProcess *process = model->processes; pid && process; process = process->next) {
        if (process->pid == pid)
            latest = process;
    }
    return latest;
}

MtProcess *mt_model_find_serial(const MtModel *model, uint32_t serial)
{
    MtProcess *process = model->processes;
    while (process && process->serial != serial)
        process = process->next;
    return process;
}

void mt_model_stop_process(MtProcess *process)
{
    if (process->running)
        mt_forks_process_stops(process);
    mt_process_stop(process);
}

void mt_model_free_process(MtProcess *process)
{
    mt_forks_drop_all(process);
    mt_model_stop_process(process);
    mt_process_free(process);
}

void mt_model_note_allocator(MtModel *model, uint32_t node, uint32_t allocator)
{
    /* A marker stands for many calls. */
    if (!allocator || allocator >= MT_ALLOCATORS || !node ||
        mt_stacks_node(&model->stacks, node)->how == MT_HOW_MARKER)
        return;
    while (model->allocators.count <= node) {
        uint8_t *added = mt_array_push(&model->allocators);
        if (!added)
            return;
        *added = MT_ALLOCATOR_UNKNOWN;
    }
    if (!model->allocators.items[node])
        model->allocators.items[node] = (uint8_t)allocator;
}

void mt_model_clear(MtModel *model)
{
    for (MtProcess *process; (process = model->processes); mt_model_free_process(process))
        model->processes = process->next;
    mt_stacks_clear(&model->stacks);
    mt_array_clear(&model->allocators);
    mt_modules_clear(&model->modules);
    mt_array_clear(&model->marks);
}
