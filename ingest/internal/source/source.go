// Package source says what a table's source offers, and opens it. It decides nothing about what is loaded.
//
// [Folder] is the source for files on a disk or in a bucket: it lists them, reads their names, and tells which have settled.
// [Database] is the source for a query: it has the days counted or fetched.
// The package imports config, csvread, unpack, database, naming, partition, storage, and output for the stored feed.
package source

import (
	"context"
	"time"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/csvread"
	"github.com/dayfold/dayfold/ingest/internal/database"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// Source is where a table's deliveries come from.
type Source interface {
	// List returns all that the source has for a table. It never returns part of that. One goroutine calls it at a time.
	List(ctx context.Context, query Query) (*Offer, error)

	// Open returns a file as it was listed, or fails with [storage.ErrChanged] or [storage.ErrBusy]. It is safe for concurrent use.
	Open(ctx context.Context, d *partition.Delivery, def *config.Definition) (Opened, error)
	// OpenAhead returns how many deliveries are worth opening ahead of their turn.
	OpenAhead() int
	Close()
}

// Fetcher is a [Source] that can only open what it has been told of, since it gets many deliveries at once.
type Fetcher interface {
	// Fetch may make earlier deliveries unreadable. Without needsRows, it may provide only their [Typed.Content].
	// Nothing may be open meanwhile.
	Fetch(ctx context.Context, deliveries []partition.Delivery, needsRows bool) error
	// FetchBytes returns the size that should be the most for one call with needsRows.
	FetchBytes() int64
}

// Opened is a delivery that is ready to be read. Exactly one field is set.
type Opened struct {
	Text  *csvread.Text
	Typed *Typed
}

// Close releases it.
func (o Opened) Close() {
	if o.Text != nil {
		o.Text.Close()
	}
}

// Typed is a delivery whose values have their types already.
type Typed struct {
	Columns []column.Field
	Rows    *database.Rows
	// Content counts bad rows among its records.
	Content partition.Content
	// Fingerprint is what a listing would give for just these rows. They may be newer than the one that offered them.
	Fingerprint string
}

// NameRules counts the releases that have widened which names are read. The first has 0.
const NameRules = 1

// Query says which table is asking.
type Query struct {
	Feed       FeedChoice
	Definition *config.Definition
	// Zone decides the day of a Unix time in a name. "" is UTC.
	Zone string
	// Asked has the days to ask a database about. With Believed set, its rows outside that are counted as having no day.
	Asked    partition.Ranges
	Believed *partition.Range
	// WillBuild is set if this process is going to load what is new.
	WillBuild bool
	// Stored is the table as it is, and Previous its definition.
	Stored   *output.Manifest
	Previous *config.Definition

	// Fresh forbids answering from an earlier look at the source.
	Fresh bool
	// TakeYoung counts files as ready before they have settled, which suits a run that writes nothing.
	TakeYoung bool
}

// Offer is what a source has for one table at one moment.
type Offer struct {
	// Days has the days for which there is anything, in order.
	Days []DayOffer
	// Deliveries returns those of some days, in the planner's order. It does no I/O.
	Deliveries func(wanted func(partition.Day) bool) []partition.Delivery
	// Undated is set if the names have no day. That of the deliveries is then zero.
	Undated bool
	// Unlisted has the archives that cannot be looked into.
	Unlisted []partition.Unlisted
	// Columns, Inquiry and IsZoned are a database's: see [Census].
	Columns  []column.Field
	Inquiry  *partition.Inquiry
	IsZoned  bool
	Warnings []string
	// Feed is what discovery has settled, for a table without a pattern.
	Feed *output.Feed

	// ReadName reads any name as those of the deliveries were read.
	ReadName NameReader
	// ReadAsBefore reads it as the last refresh did. It is nil unless that differs.
	ReadAsBefore NameReader
	// IsNewlyRead reports whether the first release ignored a name that is the table's.
	IsNewlyRead func(name string) bool

	ListedAt time.Time
	// Reused is set if the source was listed before the query, perhaps before the stored table was committed.
	Reused bool
	// FirstDue and LastDue are when the first and the last of the files that are too young will have settled.
	FirstDue, LastDue time.Time
	// Settle is how long a file that changed while it was read needs to rest.
	Settle time.Duration
}

// DayOffer stands for the deliveries of one day.
type DayOffer struct {
	Day partition.Day
	// Digest changes whenever one of them comes, goes, changes or becomes ready. Digests of several days may be added up.
	Digest uint64
	// HasOwn is set unless all of them are guests.
	HasOwn bool
}

// EveryDay asks [Offer.Deliveries] for all.
func EveryDay(partition.Day) bool { return true }

// A NameReader gives a name its day, part and version, or reports false if the name is not the table's. It does no I/O.
type NameReader func(name string) (partition.Delivery, bool)

// NoOffer returns the offer of a source that is not asked. No name is the table's.
func NoOffer() *Offer {
	return &Offer{
		Deliveries: func(func(partition.Day) bool) []partition.Delivery { return nil },
		ReadName:   func(string) (partition.Delivery, bool) { return partition.Delivery{}, false },
	}
}
