package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/ingest/internal/draft"
	"github.com/dayfold/dayfold/ingest/internal/source"
	"github.com/dayfold/dayfold/output"
)

// change is what outlasts the attempts at writing one table, so that finished work is not redone.
type change struct {
	entry  catalog.Entry
	out    *output.Table
	txn    *output.Txn
	ledger *draft.Ledger

	// listedFor, if set, is the commit that the source's listing was taken after. Then it serves for no other.
	listedFor *string
	attempts  int
	// result is that of the attempt that got furthest.
	result result
}

// result is how far an attempt got.
type result struct {
	opening output.Opening
	basis   *draft.Basis
	outcome *draft.Outcome

	committed bool
	published bool
	// rowGroups is as in [output.Receipt].
	rowGroups int
}

func (r *run) newChange(ctx context.Context, entry catalog.Entry) (*change, error) {
	out, err := r.job.outputTable(ctx, entry.Table.Name)
	if err != nil {
		return nil, err
	}
	return &change{entry: entry, out: out, txn: out.NewTxn(r.job.Now), ledger: &draft.Ledger{}}, nil
}

// needsListing reports whether a listing from before the lock is too old to go by.
func (c *change) needsListing(opening output.Opening) bool {
	hasMovedOn := c.listedFor != nil && *c.listedFor != opening.Stored.ID
	return opening.Waited || c.attempts > 1 || hasMovedOn
}

// write brings one table up to date, and reports on it.
func (r *run) write(ctx context.Context, entry catalog.Entry, report *TableReport) error {
	c, err := r.newChange(ctx, entry)
	if err != nil {
		return err
	}
	defer func() { c.txn.Abort(ctx) }()
	return r.complete(ctx, c, report)
}

// complete makes attempts at a change until one succeeds or none is left, and reports on it.
func (r *run) complete(ctx context.Context, c *change, report *TableReport) error {
	err := r.retry(ctx, &c.entry.Table.Controls, func(ctx context.Context) error {
		return r.outlastConflicts(ctx, c)
	})
	if c.result.outcome != nil && r.request.Watching {
		r.job.faults.remember(c.result.basis, c.result.outcome)
	}
	err = r.summarize(report, c.result, c.ledger, err)
	failure := Attempt(ctx, time.Duration(c.entry.Table.Timeout), func(ctx context.Context) error { return r.takeStock(ctx, c, report, err) })
	return cmp.Or(err, failure)
}

// maxConflicts is how often a run starts again for other writers.
const maxConflicts = 20

// outlastConflicts starts again at once if another writer got in between. That counts as no retry.
func (r *run) outlastConflicts(ctx context.Context, c *change) error {
	for conflicts := 0; ; conflicts++ {
		c.attempts++
		res, err := r.refresh(ctx, c)
		if res.outcome != nil || c.result.outcome == nil {
			c.result = res
		}
		if errors.Is(err, output.ErrAborted) {
			c.txn.Abort(ctx)
			c.txn = c.out.NewTxn(r.job.Now)
			c.ledger = &draft.Ledger{}
		} else if !errors.Is(err, output.ErrConflict) {
			return err
		}
		if conflicts == maxConflicts {
			return err
		}
	}
}

// begin takes the lock, which keeps other writers from doing the same work, and loads the table.
func (r *run) begin(ctx context.Context, c *change) (output.Opening, error) {
	table := &c.entry.Table
	if err := r.checkFolder(ctx, table); err != nil {
		return output.Opening{}, err
	}
	host, _ := os.Hostname()
	since := r.job.Now().UTC().Format(time.RFC3339)
	return c.txn.Begin(ctx, output.LockOptions{
		Owner:   fmt.Sprintf("dayfold %s (process %d on %s, since %s)", r.request.Command(), os.Getpid(), host, since),
		Timeout: table.LockWait(),
		Waiting: func(holder string) { r.request.Observer.waitf("table %s: waiting for %s", table.Name, holder) },
	})
}

// commit makes an outcome the table, and on_success owed.
func (r *run) commit(ctx context.Context, c *change, res result) (output.Receipt, error) {
	owed, err := r.oweSuccess(ctx, c.entry.Table.Name, res, c.txn.Stage().Sequence())
	if err != nil {
		return output.Receipt{}, err
	}
	receipt, err := c.txn.Commit(ctx, res.outcome.Manifest, r.request.ID)
	if errors.Is(err, output.ErrConflict) || errors.Is(err, output.ErrAborted) {
		_ = output.Calls{Store: c.out.Store}.Settle(ctx, owed...) // at worst the hook is called once too often
	}
	return receipt, err
}

// recallCommit returns the result of a change that an earlier attempt committed, and that has now been published.
// If that attempt was another process's, the last two manifests say what it did.
func (r *run) recallCommit(ctx context.Context, c *change, stored *output.Snapshot) (result, error) {
	res := c.result
	if res.outcome == nil {
		previous, err := c.out.Previous(ctx, stored)
		if err != nil {
			return result{}, err
		}
		table, err := catalog.Resolve(c.entry, catalog.Intent{AsOf: r.request.AsOf}, r.job.Today(), catalog.Stored{Manifest: stored.Manifest})
		if err != nil {
			return result{}, err
		}
		res.opening.Stored = stored
		res.basis = &draft.Basis{Table: table, Stored: previous, Offer: source.NoOffer()}
		res.outcome = draft.Reconstruct(previous, stored.Manifest)
	}
	res.committed = true
	res.published = true
	return res, nil
}

// recallUndo stops at publishing an undo that nobody has seen yet. Whoever asks now has most likely asked for that one again.
func (r *run) recallUndo(ctx context.Context, c *change, stored *output.Snapshot) (result, error) {
	res, err := r.recallCommit(ctx, c, stored)
	if err == nil {
		res.outcome.Warnings = append(res.outcome.Warnings, "an earlier undo had been committed but not published, and now is; undo again to go further back")
	}
	return res, err
}
