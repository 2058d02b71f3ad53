package build

import (
	"context"
	"errors"

	"github.com/dayfold/dayfold/ingest/internal/csvread"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/naming"
	"github.com/dayfold/dayfold/partition"
)

// Header is how a delivery starts. One that is no table at all has no keys.
type Header struct {
	Fingerprint string   `json:"fingerprint"`
	Keys        []string `json:"keys,omitempty"`
	// Fault says why it cannot be opened, and Wait why not yet.
	Fault string `json:"fault,omitempty"`
	Wait  string `json:"wait,omitempty"`
}

func (b *Builder) readHeader(ctx context.Context, d *partition.Delivery) (Header, error) {
	names, err := b.readNames(ctx, d)
	var fault *csvread.Fault
	isText := naming.PackingOf(d.Name) == naming.Unpacked
	if errors.As(err, &fault) && isText && !fault.Undecodable { // a log need not be CSV
		err = nil
	}
	if err != nil {
		finding, err := findingOf(d, err)
		return Header{Fingerprint: d.Fingerprint, Fault: finding.Fault, Wait: finding.Wait}, err
	}
	header := Header{Fingerprint: d.Fingerprint}
	for _, name := range names {
		if name != "" {
			header.Keys = append(header.Keys, column.Key(b.Rules.Target(name)))
		}
	}
	return header, nil
}

func (b *Builder) readNames(ctx context.Context, d *partition.Delivery) ([]string, error) {
	if d.Size == 0 {
		return nil, nil
	}
	opened, err := b.access.Source.Open(ctx, d, b.def)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return csvread.Names(opened.Text, &b.options)
}
