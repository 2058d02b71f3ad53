package source

import (
	"fmt"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/partition"
)

// Census is what a database has for a table at one moment, as plain data.
type Census struct {
	Columns []column.Field
	// Days are in order.
	Days []CensusDay
	// Inquiry is nil for a table without a date column.
	Inquiry *partition.Inquiry
	// IsZoned is set if a row's day depends on the zone.
	IsZoned bool
	// Dayless counts the rows that belong to no day.
	Dayless int64
	TakenAt time.Time
}

// CensusDay is one delivery of a database.
type CensusDay struct {
	Day         partition.Day
	Fingerprint string
	Size        int64
}

// undatedName is that of all a query's rows. Those of one day have a colon and the day behind it.
const undatedName = "query"

func (c *Census) offer(isUndated bool) *Offer {
	offer := &Offer{
		Undated:     isUndated,
		Columns:     c.Columns,
		Inquiry:     c.Inquiry,
		IsZoned:     c.IsZoned,
		ListedAt:    c.TakenAt,
		IsNewlyRead: func(string) bool { return false },
		ReadName: func(name string) (partition.Delivery, bool) {
			text, isDated := strings.CutPrefix(name, undatedName+":")
			day, err := partition.ParseDay(text)
			fits := isUndated && name == undatedName || !isUndated && isDated && err == nil
			return partition.Delivery{Name: name, Alias: name, Day: day}, fits
		},
	}
	for _, day := range c.Days {
		offer.Days = append(offer.Days, DayOffer{Day: day.Day, Digest: xxh3.HashStringSeed(day.Fingerprint, uint64(day.Day)), HasOwn: true})
	}
	offer.Deliveries = func(wanted func(partition.Day) bool) (deliveries []partition.Delivery) {
		for _, day := range c.Days {
			name := undatedName
			if !isUndated {
				name += ":" + day.Day.String()
			}
			if wanted(day.Day) {
				deliveries = append(deliveries, partition.Delivery{Name: name, Alias: name, Day: day.Day, Fingerprint: day.Fingerprint, Size: day.Size})
			}
		}
		return deliveries
	}
	switch {
	case c.Dayless == 1:
		offer.Warnings = []string{"1 row is not loaded, since its date_column is null or no real day"}
	case c.Dayless > 1:
		offer.Warnings = []string{fmt.Sprintf("%d rows are not loaded, since their date_column is null or no real day", c.Dayless)}
	}
	return offer
}
