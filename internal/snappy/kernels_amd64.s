//go:build !purego

#include "textflag.h"
#include "go_asm.h"

// SWAP is table.swap for the key in CX and the place in AX. It leaves the offset in BX, unchecked.
// R8 is the table, and R15 the hash's multiplier.
#define SWAP \
	IMULQ   R15, CX                   \
	SHRQ    $(64-const_tableBits), CX \
	MOVWLZX (R8)(CX*2), DX            \
	MOVW    AX, (R8)(CX*2)            \
	MOVL    AX, BX                    \
	SUBL    DX, BX                    \
	MOVWLZX BX, BX

// func matchStridesBMI(dst *byte, src []byte, t *table, at int, ignored uint, shapes *[32]stride) (written int)
TEXT ·matchStridesBMI(SB), NOSPLIT, $0-72
	MOVQ dst+0(FP), DI
	MOVQ src_base+8(FP), SI
	MOVQ src_len+16(FP), R9
	MOVQ t+32(FP), R8
	MOVQ at+40(FP), AX
	MOVQ ignored+48(FP), R10
	MOVQ shapes+56(FP), R11
	MOVQ $0x9E3779B185EBCA87, R15
	MOVL $8, R13
	SUBQ $8, R9
	JMP  test

number:
	MOVQ    (SI)(AX*1), R12
	SHLXQ   R10, R12, CX
	SWAP
	LEAQ    -1(BX), DX
	CMPQ    DX, AX
	CMOVQCC R13, BX

	// Find the stride for the match's length and distance.
	MOVQ   AX, CX
	SUBQ   BX, CX
	MOVQ   (SI)(CX*1), CX
	XORQ   R12, CX
	TZCNTQ CX, CX
	ANDL   $0x78, CX
	LEAL   128(CX), DX
	CMPL   BX, $2048
	CMOVLCC DX, CX
	LEAQ   (R11)(CX*2), CX

	// Write its tags, with the offset where either kind of copy has it, and then the bytes that did not match.
	MOVL    BX, DX
	SHLL    $8, BX
	SHRL    $3, DX
	MOVB    DX, BX
	ANDL    stride_offsetMask(CX), BX
	ORL     stride_tags(CX), BX
	MOVL    BX, (DI)
	MOVBLZX stride_skipped(CX), DX
	SHRXQ   DX, R12, R12
	MOVBLZX stride_tagBytes(CX), DX
	MOVQ    R12, (DI)(DX*1)
	MOVBLZX stride_size(CX), DX
	ADDQ    DX, DI
	ADDQ    $8, AX

test:
	CMPQ AX, R9
	JLE  number
	SUBQ dst+0(FP), DI
	MOVQ DI, written+64(FP)
	RET
