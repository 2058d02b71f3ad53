package build

import (
	"slices"

	"github.com/dayfold/dayfold/output/datafile"
)

// copyGroup makes a row group of a whole stored one, and decodes only the columns that have changed.
func (w *worker) copyGroup(parts []*part) error {
	if err := w.load(parts[0].segment); err != nil {
		return err
	}
	for _, p := range parts {
		p.kept = int(p.segment.run.Rows)
		w.packer.count(p.segment, p.segment.run.Rows)
		w.packer.finishPart(p)
	}
	stored := w.stored.data.Group
	sameCodec := stored.Codec() == w.round.codec
	if sameCodec && slices.Equal(stored.Fields, w.fields) {
		w.packer.open.group = stored
		w.stored = nil // the sink releases it
		return nil
	}
	encoder := &w.packer.encoder
	encoder.Outlook = datafile.Outlook{Rows: int(stored.Rows()), Days: w.packer.job.days}
	for i, field := range w.fields {
		places := w.originOf(field).places
		if sameCodec && len(places) == 1 && stored.Fields[places[0]].Type == field.Type {
			encoder.Copy(i, stored, places[0])
		} else if err := w.encodeField(i, parts); err != nil {
			return err
		}
	}
	return nil
}

// encodeField fills one column of a group that is being copied.
func (w *worker) encodeField(field int, parts []*part) error {
	encoder := &w.packer.encoder
	if field >= len(w.program.Fields) {
		for _, p := range parts {
			encoder.Repeat(field, w.addedValue(field, p.segment.input), p.kept)
		}
		return nil
	}
	origin := w.originOf(w.program.Fields[field])
	for _, p := range parts {
		for block := range w.stored.data.Blocks(p.segment.run) {
			v, err := w.values(p, &origin, block)
			if err != nil {
				return err
			}
			encoder.Append(field, v, int(block.Rows))
		}
	}
	return nil
}
