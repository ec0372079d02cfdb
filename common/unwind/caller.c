#include "common/unwind/caller.h"

const MtModule *mt_caller_find_code(const MtUnwinder *unwinder, MtAddress pc, bool likely,
                                    MtView *code)
{
    MtAddress address = mt_arch_without_mode(unwinder->arch, pc);
    if (!address)
        return NULL;
    const MtModule *module = unwinder->find_module(unwinder->context, address, likely);
    if (!module) {
        /* A call that never returns can be the last instruction of its segment. */
        address--;
        module = unwinder->find_module(unwinder->context, address, false);
    }
    return module && mt_view_find(unwinder->arch, module, address, code) ? module : NULL;
}

bool mt_caller_is_plausible(const MtUnwinder *unwinder, MtAddress address, bool likely)
{
    const MtArch *arch = unwinder->arch;
    MtView code;
    if (!mt_caller_find_code(unwinder, address, likely, &code))
        return false;
    return arch->follows_call(&code, address) || arch->sigreturn_at(&code, address).code_bytes ||
           arch->is_context_start(&code, address);
}

bool mt_unwind_is_return_address(const MtUnwinder *unwinder, MtAddress address)
{
    return mt_caller_is_plausible(unwinder, address, true);
}
