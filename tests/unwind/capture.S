/* void walker_capture(MtRegisters *out) */
	.text
	.globl	walker_capture
	.type	walker_capture, %function
	.balign	4
#if defined(__x86_64__)
walker_capture:
	mov	(%rsp), %rax
	mov	%rax, (%rdi)
	lea	8(%rsp), %rax
	mov	%rax, 8(%rdi)
	mov	%rbp, 16(%rdi)
	ret
#elif defined(__i386__)
walker_capture:
	mov	4(%esp), %ecx
	mov	(%esp), %eax
	mov	%eax, (%ecx)
	lea	4(%esp), %eax
	mov	%eax, 4(%ecx)
	mov	%ebp, 8(%ecx)
	ret
#elif defined(__aarch64__)
walker_capture:
	mov	x1, sp
	stp	x30, x1, [x0]
	str	x29, [x0, #16]
	ret
#elif defined(__arm__)
	.arm
walker_capture:
	str	lr, [r0]
	str	sp, [r0, #4]
	str	r11, [r0, #8]
	str	r7, [r0, #12]
	bx	lr
#elif defined(__mips__)
#ifdef __LP64__
#define STORE(reg, index) sd reg, 8 * index($4)
#else
#define STORE(reg, index) sw reg, 4 * index($4)
#endif
	.set	nomips16
walker_capture:
	STORE($31, 0)
	STORE($29, 1)
	STORE($30, 2)
	STORE($17, 3)
	jr	$31
#endif
	.section .note.GNU-stack, "", %progbits
