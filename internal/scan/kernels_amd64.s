//go:build !purego

#include "textflag.h"

// MATCH stores at offset(DI) a bit for each byte of Y0:Y1 that equals the bytes of needle.
#define MATCH(needle, offset) \
	VPCMPEQB  Y0, needle, Y2 \
	VPCMPEQB  Y1, needle, Y3 \
	VPMOVMSKB Y2, AX         \
	VPMOVMSKB Y3, BX         \
	SHLQ      $32, BX        \
	ORQ       BX, AX         \
	MOVQ      AX, offset(DI)

#define BROADCAST(half, whole) \
	VMOVD        AX, half \
	VPBROADCASTB half, whole

// func markAVX2(dst []word, text []byte, separator, quote byte)
TEXT ·markAVX2(SB), NOSPLIT, $0-50
	MOVQ    dst_base+0(FP), DI
	MOVQ    dst_len+8(FP), CX
	MOVQ    text_base+24(FP), SI
	MOVBLZX quote+49(FP), AX
	BROADCAST(X4, Y4)
	MOVBLZX separator+48(FP), AX
	BROADCAST(X5, Y5)
	MOVL    $10, AX
	BROADCAST(X6, Y6)
	MOVL    $13, AX
	BROADCAST(X7, Y7)
	TESTQ   CX, CX
	JZ      done

word:
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	MATCH(Y4, 0)
	MATCH(Y5, 8)
	MATCH(Y6, 16)
	MATCH(Y7, 24)
	ADDQ    $64, SI
	ADDQ    $32, DI
	DECQ    CX
	JNZ     word

done:
	VZEROUPPER
	RET

// EMIT stores at offset(R9) the place of the lowest bit of AX, and clears that bit.
#define EMIT(offset) \
	TZCNTQ AX, BX \
	ADDL   DX, BX \
	BLSRQ  AX, AX \
	MOVL   BX, offset(R9)

// Twelve offsets are written whether or not the mask has that many: the next mask overwrites
// the surplus, and most masks then take no unpredictable branch.
//
// func flattenBMI(dst []uint32, masks []uint64, base uint32) int
TEXT ·flattenBMI(SB), NOSPLIT, $0-64
	MOVQ  dst_base+0(FP), DI
	MOVQ  masks_base+24(FP), SI
	MOVQ  masks_len+32(FP), CX
	MOVL  base+48(FP), DX
	XORQ  R8, R8
	TESTQ CX, CX
	JZ    done

mask:
	MOVQ    (SI), AX
	LEAQ    (DI)(R8*4), R9
	POPCNTQ AX, BX
	ADDQ    BX, R8

dozen:
	EMIT(0)
	EMIT(4)
	EMIT(8)
	EMIT(12)
	EMIT(16)
	EMIT(20)
	EMIT(24)
	EMIT(28)
	EMIT(32)
	EMIT(36)
	EMIT(40)
	EMIT(44)
	ADDQ  $48, R9
	TESTQ AX, AX
	JNZ   dozen
	ADDQ  $8, SI
	ADDL  $64, DX
	DECQ  CX
	JNZ   mask

done:
	MOVQ R8, ret+56(FP)
	RET

// Empty and quoted fields come at random, so neither takes a branch. An empty field's span is written, and then overwritten.
//
// func gatherBranchless(spans []Span, valid, text []byte, ends, rows []uint32, quote byte) (n int, spaced bool)
TEXT ·gatherBranchless(SB), NOSPLIT, $0-137
	MOVQ    spans_base+0(FP), DI
	MOVQ    valid_base+24(FP), R8
	MOVQ    text_base+48(FP), SI
	MOVQ    ends_base+72(FP), R9
	MOVQ    rows_base+96(FP), R10
	MOVQ    rows_len+104(FP), R11
	MOVBLZX quote+120(FP), R12
	XORL    R13, R13              // negative once a field is spaced
	LEAQ    (R10)(R11*4), R10
	ADDQ    R11, R8
	NEGQ    R11
	JZ      done

field:
	MOVL    (R10)(R11*4), CX
	MOVL    (R9)(CX*4), AX
	MOVL    4(R9)(CX*4), BX
	ADDL    $1, AX
	MOVL    BX, CX
	SUBL    $1, CX
	ADCL    $0, CX                // the last byte, but never before the text
	MOVBLZX (SI)(CX*1), DX
	CMPL    DX, $13
	JEQ     carriageReturn

trimmed:
	// CX is negative if the field has bytes, and DX if one of its outer two is a space.
	MOVBLZX (SI)(AX*1), R14
	MOVL    AX, CX
	SUBL    BX, CX
	SUBL    $33, DX
	LEAL    -33(R14), R15
	ORL     R15, DX
	ANDL    CX, DX
	ORL     DX, R13
	XORL    R12, R14
	CMPL    R14, $1
	SBBL    R14, R14
	SUBL    R14, AX
	ADDL    R14, BX
	MOVL    AX, (DI)
	MOVL    BX, 4(DI)
	SUBL    BX, AX
	SHRL    $31, AX
	MOVB    AX, (R8)(R11*1)
	LEAQ    (DI)(AX*8), DI
	INCQ    R11
	JNZ     field

done:
	SUBQ spans_base+0(FP), DI
	SHRQ $3, DI
	MOVQ DI, n+128(FP)
	SHRL $31, R13
	MOVB R13, spaced+136(FP)
	RET

carriageReturn:
	MOVL    CX, BX
	SUBL    $1, CX
	ADCL    $0, CX
	MOVBLZX (SI)(CX*1), DX
	JMP     trimmed
