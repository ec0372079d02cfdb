#include "common/unwind/code/walk.h"

#include <string.h>

enum { RESUME_NEVER, RESUME_NOW, RESUME_SOON, RESUME_LATER };

/* A mark's key is an address and, in the bits below it, what is known there. */
enum { KEY_FLAG_BITS = 7, KEY_LITERAL = MT_SOMETIMES };

/* Nothing to report: step on. */
#define NO_EVENT MT_EVENT_DONE

void mt_walk_start(MtWalk *walk, MtAddress pc, uint32_t max_steps)
{
    mt_machine_start(&walk->machine, pc, &walk->path);
    walk->watched = 0;
    walk->steps_left = max_steps;
    walk->resume = RESUME_SOON;
    walk->has_literals = false;
    walk->queue = (MtQueue){ 0 };
    walk->spare = walk->path_count = walk->mark_count = 0;
    memset(walk->buckets, 0, sizeof walk->buckets);
}

void mt_walk_end_path(MtWalk *walk)
{
    walk->resume = RESUME_NEVER;
}

const MtInstruction *mt_walk_decode(MtWalk *walk, MtAddress address)
{
    const MtMachine *machine = &walk->machine;
    MtInstruction *out = &walk->instruction;
    out->address = address;
    out->target = 0;
    out->size = machine->isa->alignment;
    out->flow = MT_FLOW_NEXT;
    out->condition = MT_ALWAYS;
    out->it_state = 0;
    out->op_count = 0;
    machine->isa->decode(machine->arch, &machine->code, out);
    if (address & (machine->isa->alignment - 1U) ||
        !mt_span_at(&machine->code.span, address, out->size))
        out->flow = MT_FLOW_STOP;
    return out;
}

static uint16_t *bucket_of(MtWalk *walk, uint32_t key)
{
    return &walk->buckets[(key >> (KEY_FLAG_BITS + 2)) % MT_WALK_BUCKETS];
}

static bool is_marked(MtWalk *walk, uint32_t key)
{
    for (unsigned i = *bucket_of(walk, key); i; i = walk->marks[i - 1].next) {
        if (walk->marks[i - 1].key == key)
            return true;
    }
    return false;
}

/* Returns whether the mark is new. */
static bool mark(MtWalk *walk, uint32_t key)
{
    if (is_marked(walk, key) || walk->mark_count == MT_WALK_MAX_MARKS)
        return false;
    uint16_t *bucket = bucket_of(walk, key);
    walk->marks[walk->mark_count++] = (MtMark){ key, *bucket };
    *bucket = walk->mark_count;
    return true;
}

static uint32_t literal_key(MtAddress address)
{
    return (uint32_t)(address & ~(MtAddress)3) << KEY_FLAG_BITS | KEY_LITERAL;
}

/* The value of sp is left out, or a loop around alloca() would never end. */
static uint32_t visit_key(const MtWalk *walk, const MtPath *path)
{
    const MtIsa *isa = walk->machine.isa;
    return (uint32_t)path->pc << KEY_FLAG_BITS | path->assumed |
           (path->registers[isa->sp].kind == MT_VALUE_SUM) << 4 |
           mt_path_has_saved(path, MT_BASE_RA) << 5 |
           (path->registers[isa->ra].kind >= MT_VALUE_SUM) << 6;
}

/* Queues a copy of the current path, unless that is known to lead nowhere new. */
static void enqueue(MtWalk *walk, unsigned when)
{
    MtQueue *queue = &walk->queue;
    bool at_front = when == RESUME_SOON;
    if (is_marked(walk, visit_key(walk, &walk->path)))
        return;
    uint16_t index = walk->spare;
    if (index)
        walk->spare = walk->paths[index - 1].next;
    else if (walk->path_count < MT_WALK_MAX_PATHS)
        index = ++walk->path_count;
    else
        return;

    MtQueuedPath *entry = &walk->paths[index - 1];
    entry->path = walk->path;
    entry->next = at_front ? queue->first : 0;
    if (!queue->first) {
        queue->first = queue->last = index;
    } else if (at_front) {
        queue->first = index;
    } else {
        walk->paths[queue->last - 1].next = index;
        queue->last = index;
    }
}

/* Makes `walk->path` the next one to follow. */
static bool choose_path(MtWalk *walk)
{
    if (walk->resume == RESUME_SOON && mark(walk, visit_key(walk, &walk->path)))
        return true;
    if (walk->resume == RESUME_LATER)
        enqueue(walk, walk->resume);
    MtQueue *queue = &walk->queue;
    while (queue->first) {
        uint16_t index = queue->first;
        MtQueuedPath *entry = &walk->paths[index - 1];
        queue->first = entry->next;
        entry->next = walk->spare;
        walk->spare = index;
        if (mark(walk, visit_key(walk, &entry->path))) {
            walk->path = entry->path;
            return true;
        }
    }
    return false;
}

static void mark_literals(MtWalk *walk)
{
    const MtInstruction *instruction = &walk->instruction;
    for (const MtOp *op = instruction->ops; op < instruction->ops + instruction->op_count; op++) {
        for (unsigned i = 0; op->kind == MT_OP_LITERAL && i < op->src; i++) {
            mark(walk, literal_key(mt_address_add(instruction->address, op->operand) + 4 * i));
            walk->has_literals = true;
        }
    }
}

/* Returns the instruction's condition, and moves on within a Thumb IT block. */
static unsigned take_condition(const MtInstruction *instruction, MtPath *path)
{
    unsigned state = path->it_state;
    if (!state) {
        path->it_state = instruction->it_state;
        return instruction->condition;
    }
    path->it_state = state & 7 ? (state & 0xe0) | (state << 1 & 0x1f) : 0;
    return state >> 4;
}

static bool changes_frame(const MtIsa *isa, const MtInstruction *instruction)
{
    for (const MtOp *op = instruction->ops; op < instruction->ops + instruction->op_count; op++) {
        bool restores = op->kind == MT_OP_LOAD && op->src == isa->sp &&
                        (op->dst == isa->ra || op->dst == isa->fp[0] || op->dst == isa->fp[1]);
        /* clang computes the new sp in another register first. */
        bool prepares =
            op->kind == MT_OP_ADD && op->operand < 0 && op->src == isa->fp[isa->frame_pointer];
        if (restores || prepares || (op->dst == isa->sp && op->kind != MT_OP_STORE))
            return true;
    }
    return false;
}

/* Returns whether this path executes the instruction. Where both ways matter, the other is
 * queued. Each remembers its choice, so that "popeq; beq" stay together. */
static bool decide_condition(MtWalk *walk, unsigned condition)
{
    const MtInstruction *instruction = &walk->instruction;
    MtPath *path = &walk->path;
    if (condition == MT_ALWAYS) {
        if (!instruction->it_state)
            path->assumed = MT_ALWAYS;
        return true;
    }
    if (path->assumed != MT_ALWAYS && path->assumed >> 1 == condition >> 1)
        return path->assumed == condition;

    bool remember = condition != MT_SOMETIMES && changes_frame(walk->machine.isa, instruction);
    if (remember || instruction->flow != MT_FLOW_NEXT) {
        path->assumed = remember ? condition ^ 1 : MT_ALWAYS;
        enqueue(walk, RESUME_SOON);
        path->assumed = remember ? condition : MT_ALWAYS;
        return true;
    }
    for (const MtOp *op = instruction->ops; op < instruction->ops + instruction->op_count; op++) {
        if (op->kind != MT_OP_STORE && op->dst != MT_REG_ZERO)
            path->registers[op->dst] = (MtValue){ 0 };
    }
    return false;
}

static MtEvent transfer_control(MtWalk *walk)
{
    const MtInstruction *instruction = &walk->instruction;
    MtPath *path = &walk->path;
    switch (instruction->flow) {
    case MT_FLOW_NEXT:
        return NO_EVENT;
    case MT_FLOW_FORK:
    case MT_FLOW_BRANCH:
        if (instruction->flow == MT_FLOW_FORK)
            enqueue(walk, RESUME_SOON);
        path->pc = instruction->target;
        path->it_state = 0;
        walk->resume = RESUME_SOON;
        return MT_EVENT_BRANCH;
    case MT_FLOW_CALL:
    case MT_FLOW_LAST_CALL:
        walk->resume = instruction->flow == MT_FLOW_LAST_CALL ? RESUME_NEVER : RESUME_LATER;
        mt_machine_return_from_call(&walk->machine, path);
        return MT_EVENT_CALL;
    default:
        walk->resume = RESUME_NEVER;
        return instruction->flow == MT_FLOW_STOP ? NO_EVENT : MT_EVENT_JUMP;
    }
}

static MtEvent step(MtWalk *walk)
{
    MtPath *path = &walk->path;
    if (walk->has_literals && is_marked(walk, literal_key(path->pc))) {
        walk->resume = RESUME_NEVER;
        return NO_EVENT;
    }
    if (walk->watched && path->pc == walk->watched) {
        walk->watched = 0;
        return MT_EVENT_WATCHED;
    }

    const MtInstruction *instruction = mt_walk_decode(walk, path->pc);
    path->pc += instruction->size;
    mark_literals(walk);
    if (!decide_condition(walk, take_condition(instruction, path)))
        return NO_EVENT;
    if (mt_machine_execute(&walk->machine, instruction, path))
        return transfer_control(walk);
    walk->resume = RESUME_NEVER;
    return NO_EVENT;
}

MtEvent mt_walk_next(MtWalk *walk)
{
    while (walk->steps_left) {
        walk->steps_left--;
        if (walk->resume != RESUME_NOW && !choose_path(walk))
            break;
        walk->resume = RESUME_NOW;
        MtEvent event = step(walk);
        if (event != NO_EVENT)
            return event;
    }
    return MT_EVENT_DONE;
}
