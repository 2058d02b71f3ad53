//go:build !purego

#include "textflag.h"
#include "go_asm.h"

// FOUR declares a constant that has the same value in each of four lanes.
#define FOUR(name, value) \
	DATA name<>+0(SB)/8, $value  \
	DATA name<>+8(SB)/8, $value  \
	DATA name<>+16(SB)/8, $value \
	DATA name<>+24(SB)/8, $value \
	GLOBL name<>(SB), RODATA|NOPTR, $32

FOUR(zeros, 0x3030303030303030)
FOUR(nines, 0x0909090909090909)
FOUR(minus, 0x1D) // '-' xor '0'
FOUR(lowByte, 0xFF)
FOUR(eight, 8)
FOUR(tens, 0x010A010A010A010A)
FOUR(hundreds, 0x0001006400010064)
FOUR(myriad, 10000)
FOUR(twoTo52, 0x4330000000000000)

// LOAD fills the lanes with the eight bytes at an offset into each of four cells, with digits as their values.
#define LOAD(offset, half, whole) \
	VMOVQ       offset(SI)(AX*1), half       \
	VMOVHPS     offset(SI)(BX*1), half, half \
	VMOVQ       offset(SI)(CX*1), X1         \
	VMOVHPS     offset(SI)(DX*1), X1, X1     \
	VINSERTI128 $1, X1, whole, whole         \
	VPXOR       zeros<>(SB), whole, whole

// func shortNumbersAVX2(dst []int64, text []byte, cells []scan.Span, f *shortFormat) int
TEXT ·shortNumbersAVX2(SB), NOSPLIT, $0-88
	MOVQ         dst_base+0(FP), DI
	MOVQ         text_base+24(FP), SI
	MOVQ         cells_base+48(FP), R8
	MOVQ         cells_len+56(FP), R9
	MOVQ         f+72(FP), R10
	VPBROADCASTQ shortFormat_markMask(R10), Y8
	VPBROADCASTQ shortFormat_mark(R10), Y9
	VPBROADCASTQ shortFormat_whole(R10), Y10
	VPBROADCASTQ shortFormat_fraction(R10), Y11
	VPBROADCASTQ shortFormat_gap(R10), Y12
	VPBROADCASTQ shortFormat_minLength(R10), Y13
	VPBROADCASTQ shortFormat_negativeZero(R10), Y14
	VPBROADCASTQ shortFormat_divisor(R10), Y7
	MOVQ         shortFormat_divisor(R10), R10
	VPXOR        Y15, Y15, Y15
	XORL         R11, R11
	ANDQ         $~3, R9
	JZ           done

four:
	MOVL        (R8)(R11*8), AX
	MOVL        8(R8)(R11*8), BX
	MOVL        16(R8)(R11*8), CX
	MOVL        24(R8)(R11*8), DX
	LOAD(0, X0, Y0)
	LOAD(1, X6, Y6)

	// Y1 is the length without the sign, Y2 all ones for a minus, and Y3 not zero for what is refused.
	VMOVDQU  (R8)(R11*8), Y2
	VPSLLQ   $32, Y2, Y1
	VPSUBQ   Y1, Y2, Y1
	VPSRLQ   $32, Y1, Y1
	VPAND    lowByte<>(SB), Y0, Y2
	VPCMPEQQ minus<>(SB), Y2, Y2
	VPBLENDVB Y2, Y6, Y0, Y0
	VPADDQ   Y2, Y1, Y1
	VPCMPGTQ eight<>(SB), Y1, Y3
	VPCMPGTQ Y1, Y13, Y4
	VPOR     Y4, Y3, Y3

	// A leading zero.
	VPCMPGTQ Y13, Y1, Y4
	VPAND    Y14, Y2, Y5
	VPOR     Y5, Y4, Y4
	VPAND    lowByte<>(SB), Y0, Y5
	VPCMPEQQ Y15, Y5, Y5
	VPAND    Y5, Y4, Y4
	VPOR     Y4, Y3, Y3

	// Move the number to the top, and take its mark out.
	VMOVDQU  eight<>(SB), Y4
	VPSUBQ   Y1, Y4, Y4
	VPSLLQ   $3, Y4, Y4
	VPSLLVQ  Y4, Y0, Y0
	VPAND    Y8, Y0, Y4
	VPXOR    Y9, Y4, Y4
	VPOR     Y4, Y3, Y3
	VPAND    Y10, Y0, Y4
	VPSLLVQ  Y12, Y4, Y4
	VPAND    Y11, Y0, Y0
	VPOR     Y4, Y0, Y0
	VPSUBUSB nines<>(SB), Y0, Y4
	VPOR     Y4, Y3, Y3
	VPTEST   Y3, Y3
	JNZ      done

	VPMADDUBSW tens<>(SB), Y0, Y0
	VPMADDWD   hundreds<>(SB), Y0, Y0
	VPSRLQ     $32, Y0, Y4
	VPMULUDQ   myriad<>(SB), Y0, Y0
	VPADDQ     Y4, Y0, Y0
	TESTQ      R10, R10
	JNZ        doubles
	VPXOR      Y2, Y0, Y0
	VPSUBQ     Y2, Y0, Y0
	JMP        store

doubles:
	VPOR   twoTo52<>(SB), Y0, Y0
	VSUBPD twoTo52<>(SB), Y0, Y0
	VDIVPD Y7, Y0, Y0
	VPSLLQ $63, Y2, Y2
	VPOR   Y2, Y0, Y0

store:
	VMOVDQU Y0, (DI)(R11*8)
	ADDQ    $4, R11
	CMPQ    R11, R9
	JCS     four

done:
	MOVQ R11, ret+80(FP)
	VZEROUPPER
	RET
