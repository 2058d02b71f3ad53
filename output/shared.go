package output

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/dayfold/dayfold/internal/storage"
)

// A transaction can be shared by processes on several machines, any of which may repeat a step or stall in one.
// They talk through notes in the table's state. Committing and aborting race for one marker, and only an abort that wins may delete.

// ErrAborted means that another attempt has given the transaction up. The caller starts a new one.
var ErrAborted = errors.New("another attempt has given up what this run had built")

const (
	commitClaim = "commit"
	abortClaim  = "abort"
)

// SharedTxn joins the transaction with the given ID, or for "" starts one that others can join.
func (t *Table) SharedTxn(id string, now func() time.Time) *Txn {
	x := t.NewTxn(now)
	x.shared = true
	if id != "" {
		x.id = id
	}
	return x
}

// NewNote returns a name for a note about the next commit. Names that start with it are free too.
func (x *Txn) NewNote() string {
	return fmt.Sprintf("%d-%s-%s", x.stage.sequence, x.id, randomLetters())
}

// PutNote stores a value as JSON, or fails with [fs.ErrExist]. Notes are collected like the files of their commit.
func (t *Table) PutNote(ctx context.Context, name string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return t.Store.PutNew(ctx, t.stateKey(name+noteSuffix), zstd.EncodeTo(nil, text))
}

// ReadNote fills value from a note, and reports false if there is none.
func (t *Table) ReadNote(ctx context.Context, name string, value any) (found bool, err error) {
	data, err := storage.ReadAll(ctx, t.Store, storage.Object{Key: t.stateKey(name + noteSuffix)})
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	text, err := zstd.DecodeTo(nil, data)
	if err != nil {
		return false, err
	}
	return true, json.Unmarshal(text, value)
}

// Aborted reports whether the transaction was given up at the commit that a note is about.
func (x *Txn) Aborted(ctx context.Context, note string) (bool, error) {
	claim, err := x.readClaim(ctx, sequenceOf(note))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return claim == abortClaim, err
}

func (x *Txn) markerKey(sequence int64) string {
	return x.table.stateKey(fmt.Sprintf("%d-%s%s", sequence, x.id, markerSuffix))
}

func (x *Txn) readClaim(ctx context.Context, sequence int64) (string, error) {
	claim, err := storage.ReadAll(ctx, x.table.Store, storage.Object{Key: x.markerKey(sequence)})
	return string(claim), err
}

// claim decides how the transaction ends. It fails with [ErrAborted] if the other way has been claimed.
func (x *Txn) claim(ctx context.Context, sequence int64, wanted string) error {
	err := x.table.Store.PutNew(ctx, x.markerKey(sequence), []byte(wanted))
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	found, err := x.readClaim(ctx, sequence)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return ErrConflict // it has been collected, so the number is taken
	case err == nil && found != wanted:
		return ErrAborted
	}
	return err
}

func (x *Txn) abortShared(ctx context.Context, built []string) {
	ctx, cancel := storage.CleanupContext(ctx)
	defer cancel()
	state, err := x.table.listState(ctx)
	if err != nil {
		return
	}
	var garbage []string
	for key := range state {
		if strings.HasSuffix(key, noteSuffix) && strings.Contains(key, "-"+x.id+"-") {
			garbage = append(garbage, key)
		}
	}
	next := x.table.newestManifest(state) + 1
	built = slices.DeleteFunc(slices.Clone(built), func(key string) bool { return x.table.madeFor(key) != next })
	if len(built) > 0 && x.winsAbort(ctx, next) {
		garbage = append(garbage, built...)
	}
	if len(garbage) > 0 {
		_ = x.table.Store.Delete(ctx, garbage...) // or else the next commit collects it
	}
}

// winsAbort reports whether no commit of this transaction has the given number, or ever will.
func (x *Txn) winsAbort(ctx context.Context, sequence int64) bool {
	if x.claim(ctx, sequence, abortClaim) != nil {
		return false
	}
	// A commit's marker is collected along with its other leftovers, so the claim proves nothing unless the number is still free.
	stored, err := x.table.Load(ctx)
	return err == nil && stored.Sequence < sequence
}
