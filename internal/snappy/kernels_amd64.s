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

// GAPS sets out to a bit for each byte of text that is a gap. Y7 holds the highest such byte.
#define GAPS(text, out) \
	VPMINUB   text, Y7, Y2 \
	VPCMPEQB  text, Y2, Y2 \
	VPMOVMSKB Y2, out

// A word's work is one long chain of loads, and the processor cannot look far enough ahead to overlap many such.
// So the words of about a kilobyte go through three short loops, with a record each: its place (then its match's start), its offset, its match's end.
// The frame holds a batch and one more group, in which every byte may start a word.
#define RECORD 16
#define BATCH (128*RECORD)

// Each word's literal and copy are written whether or not it matches. If it does not, the output
// does not move on, and they are overwritten.
//
// func matchWordsAVX2(dst *byte, src []byte, t *table) (written, covered int)
TEXT ·matchWordsAVX2(SB), 0, $3072-56
	MOVQ         dst+0(FP), DI
	MOVQ         src_base+8(FP), SI
	MOVQ         $0x9E3779B185EBCA87, R15
	MOVL         $0x2F, AX
	VMOVD        AX, X7
	VPBROADCASTB X7, Y7
	XORL         R9, R9                   // covered
	MOVL         $const_groupBytes, R11   // the group's start

batch:
	MOVQ t+32(FP), R8
	XORL R14, R14     // bytes of records

group:
	LEAQ    (const_groupBytes+2*const_reach)(R11), AX // a literal is loaded whole, from as far on as a match's end
	CMPQ    AX, src_len+16(FP)
	JGT     compare
	VMOVDQU (SI)(R11*1), Y0
	VMOVDQU 32(SI)(R11*1), Y1
	GAPS(Y0, R12)
	GAPS(Y1, AX)
	SHLQ    $32, AX
	ORQ     AX, R12
	LEAQ    (R12)(R12*1), AX
	ANDNQ   R12, AX, R10                            // where gaps start
	LEAQ    (AX*4), CX
	ANDQ    CX, AX
	ANDNQ   AX, R12, AX                             // where long ones end
	ORQ     AX, R10
	JZ      grouped

hash:
	TZCNTQ R10, AX
	SHRXQ  AX, R12, DX
	ADDQ   R11, AX
	ANDL   $0xF0, DX
	ORL    $0x100, DX
	TZCNTL DX, DX
	SHLL   $3, DX
	BZHIQ  DX, (SI)(AX*1), CX
	SWAP
	MOVL   AX, (SP)(R14*1)
	MOVL   BX, 4(SP)(R14*1)
	ADDQ   $RECORD, R14
	BLSRQ  R10, R10
	JNZ    hash

grouped:
	ADDQ $const_groupBytes, R11
	CMPQ R14, $BATCH
	JCS  group

compare:
	TESTQ R14, R14
	JZ    done
	LEAQ  (SP)(R14*1), R8 // the end of the records
	LEAQ  (SP), R10
	MOVQ  $(1<<32), R12

match:
	MOVL      (R10), AX
	MOVL      4(R10), BX
	SUBL      $const_lookBack, AX
	MOVL      AX, CX
	SUBL      BX, CX
	DECQ      BX
	XORL      R13, R13
	CMPQ      BX, AX
	SBBL      R13, R13            // all ones if there is an offset
	CMOVLEQ   AX, CX
	VMOVDQU   (SI)(AX*1), Y0
	VPCMPEQB  (SI)(CX*1), Y0, Y0
	VPMOVMSKB Y0, DX
	ANDL      R13, DX
	NOTL      DX
	MOVBLZX   DX, BX
	LZCNTL    BX, BX
	SUBL      BX, AX
	ADDL      $32, AX             // just after the last difference before the place
	ORQ       R12, DX
	SHRQ      $const_lookBack, DX
	TZCNTL    DX, DX
	ADDL      (R10), DX
	MOVL      AX, (R10)
	MOVL      DX, 8(R10)
	ADDQ      $RECORD, R10
	CMPQ      R10, R8
	JCS       match
	LEAQ      (SP), R10

word:
	// R12 is the end of the match, AX its start past what is covered, and CX its length.
	MOVL    (R10), AX
	MOVL    4(R10), BX
	MOVL    8(R10), R12
	CMPQ    AX, R9
	CMOVQLT R9, AX
	MOVQ    R12, CX
	SUBQ    AX, CX

	// R13 is all ones if that is worth a copy, and AX the length of the literal before it.
	MOVL    $(const_minMatch-1), R13
	SUBQ    CX, R13
	SARQ    $63, R13
	SUBQ    R9, AX
	ANDQ    R13, AX
	CMPQ    AX, $const_reach
	JHI     long
	LEAL    -4(AX*4), DX
	MOVB    DX, (DI)
	VMOVDQU (SI)(R9*1), Y1
	VMOVDQU Y1, 1(DI)
	CMPQ    AX, $1
	SBBQ    $-1, AX                  // a literal that is not empty has a tag

copy:
	MOVL    BX, DX
	SHLL    $8, DX
	LEAL    (const_farCopy-4)(DX)(CX*4), R14
	LEAL    (const_nearCopy-16)(DX)(CX*4), DX
	SHRL    $8, BX
	SHLL    $5, BX
	ADDL    BX, DX
	ADDL    $(256-12), CX
	ORL     BX, CX
	CMPL    CX, $256                          // below if both the offset and the length suit a near copy
	CMOVLCS DX, R14
	MOVL    R14, (DI)(AX*1)
	SBBQ    $-3, AX
	ANDQ    R13, AX
	ADDQ    AX, DI
	TESTQ   R13, R13
	CMOVQNE R12, R9
	ADDQ    $RECORD, R10
	CMPQ    R10, R8
	JCS     word
	JMP     batch

long:
	LEAL -4(AX*4), DX
	MOVB DX, (DI)
	INCQ DI
	CMPQ AX, $60
	JLS  bytes
	SHLL $6, DX
	ORL  $(62<<2), DX
	MOVL DX, -1(DI)
	ADDQ $3, DI

bytes:
	XORL DX, DX
	LEAQ (SI)(R9*1), R14

more:
	VMOVDQU (R14)(DX*1), Y1
	VMOVDQU Y1, (DI)(DX*1)
	ADDQ    $32, DX
	CMPQ    DX, AX
	JCS     more
	JMP     copy

done:
	SUBQ dst+0(FP), DI
	MOVQ DI, written+40(FP)
	MOVQ R9, covered+48(FP)
	VZEROUPPER
	RET
