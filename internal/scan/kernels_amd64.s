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
