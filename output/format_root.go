package output

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/partition"
)

// The files named format_* have the stored format. Its structs are its own, so that editing another type changes nothing stored.
// Where one is converted as a whole, the compiler insists on a decision once the two differ.

// heading is a manifest's first line. The second is its root.
type heading struct {
	Format   int       `json:"format"`
	Sequence int64     `json:"sequence"`
	ID       string    `json:"id"`
	Parent   string    `json:"parent,omitempty"`
	Request  string    `json:"request"`
	Time     time.Time `json:"time"`
	Checksum string    `json:"checksum"`
}

func (h *heading) commit() Commit {
	return Commit{Sequence: h.Sequence, ID: h.ID, Parent: h.Parent, Request: h.Request, Time: h.Time}
}

type storedRoot struct {
	Command partition.Command `json:"command,omitempty"`
	Source  string            `json:"source"`
	storedEdition
	Delta     *storedDelta      `json:"delta,omitempty"`
	Held      []storedNotice    `json:"held,omitempty"`
	Rejected  []storedNotice    `json:"rejected,omitempty"`
	Dismissed []storedDismissal `json:"dismissed,omitempty"`
	AsOf      *partition.Day    `json:"asOf,omitempty"`
	Open      []partition.Day   `json:"open,omitempty"`
	Purged    []storedDays      `json:"purged,omitempty"`
	Trial     bool              `json:"trial,omitempty"`

	Pages    []storedPageEntry `json:"pages"`
	Editions []storedEdition   `json:"editions,omitempty"`
	Undone   []storedSpan      `json:"undone,omitempty"`
	Final    int64             `json:"final,omitempty"`
}

type storedEdition struct {
	Until      int64             `json:"until,omitempty"`
	Run        storedRun         `json:"run,omitzero"`
	Definition json.RawMessage   `json:"definition,omitempty"`
	Feed       *storedFeed       `json:"feed,omitempty"`
	Zone       string            `json:"zone,omitempty"`
	NameRules  int               `json:"nameRules,omitempty"`
	Columns    []storedColumn    `json:"columns"`
	Fields     []storedField     `json:"fields"`
	Header     []string          `json:"header,omitempty"`
	Habits     storedHabits      `json:"habits,omitzero"`
	Keep       partition.Periods `json:"keep,omitzero"`
	Promises   []storedPromise   `json:"promises,omitempty"`
}

type storedHabits struct {
	Since   *partition.Day `json:"since"`
	Present []string       `json:"present,omitempty"`
	Dated   []string       `json:"dated,omitempty"`
}

type storedFeed struct {
	Stem  string `json:"stem"`
	Order string `json:"order,omitempty"`
	Form  string `json:"form,omitempty"`
}

type storedDelta struct {
	Retention time.Duration `json:"retention"`
}

type storedField struct {
	Name string      `json:"name"`
	Type column.Type `json:"type"`
}

type storedColumn struct {
	Name        string        `json:"name"`
	Type        column.Type   `json:"type"`
	Seen        column.Traits `json:"seen,omitempty"`
	SelfEvident column.Traits `json:"selfEvident,omitempty"`
	Provisional bool          `json:"provisional,omitempty"`
	Pinned      bool          `json:"pinned,omitempty"`
}

type storedPromise struct {
	Policy  storedPolicy  `json:"policy"`
	Through partition.Day `json:"through"`
}

type storedPolicy struct {
	Keep            partition.Periods `json:"keep,omitzero"`
	Refresh         partition.Periods `json:"refresh,omitzero"`
	CompletePeriods bool              `json:"completePeriods,omitempty"`
	ClosedEnd       bool              `json:"closedEnd,omitempty"`
}

type storedNotice struct {
	Day         partition.Day `json:"day"`
	File        string        `json:"file"`
	Reason      string        `json:"reason"`
	Code        string        `json:"code,omitempty"`
	Command     string        `json:"command,omitempty"`
	Days        storedDays    `json:"days,omitzero"`
	AllowDrop   bool          `json:"allowDrop,omitempty"`
	OnlyHeld    bool          `json:"onlyHeld,omitempty"`
	Part        string        `json:"part,omitempty"`
	Fingerprint string        `json:"fingerprint,omitempty"`
}

type storedDismissal struct {
	Days    storedDays `json:"days"`
	Part    string     `json:"part,omitempty"`
	Pending []string   `json:"pending,omitempty"`
	By      int64      `json:"by"`
}

type storedDays struct {
	Start partition.Day `json:"start"`
	End   partition.Day `json:"end"`
}

type storedSpan struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
}

type storedPageEntry struct {
	// Start is absent from the first.
	Start       *partition.Day    `json:"start,omitempty"`
	Object      pageObject        `json:"page"`
	Settled     *storedSettlement `json:"settled,omitempty"`
	Files       []storedOutline   `json:"files"`
	Units       int               `json:"units"`
	Parts       uint64            `json:"parts,string,omitempty"`
	Example     string            `json:"example,omitempty"`
	FirstRecord *partition.Day    `json:"firstRecord,omitempty"`
	Kept        []string          `json:"kept,omitempty"`
	Quarantines []string          `json:"quarantines,omitempty"`
	KeptSince   time.Time         `json:"keptSince,omitzero"`
	KeptFrom    int64             `json:"keptFrom,omitempty"`
}

type storedSettlement struct {
	Offer      uint64 `json:"offer,string"`
	Gone       int    `json:"gone,omitempty"`
	Superseded int    `json:"superseded,omitempty"`
}

type storedOutline struct {
	ID        string              `json:"id"`
	Partition partition.Partition `json:"partition"`
	Size      int64               `json:"size"`
	Hash      string              `json:"hash"`
	Rows      int64               `json:"rows"`
	Days      []storedDays        `json:"days"`
}

var errDamagedManifest = errors.New("the manifest is damaged")

// newerFormatError refuses a table that a later release has written.
type newerFormatError struct{ Version int }

func (e *newerFormatError) Error() string {
	return fmt.Sprintf("the table has format version %d, and this dayfold reads up to version %d: upgrade dayfold", e.Version, FormatVersion)
}

func checksum(body []byte) string { return fmt.Sprintf("%016x", xxh3.Hash(body)) }

func convertAll[From, To any](list []From, convert func(*From) To) []To {
	if list == nil {
		return nil
	}
	converted := make([]To, len(list))
	for i := range list {
		converted[i] = convert(&list[i])
	}
	return converted
}

// encode returns a manifest's file. Its pages must be stored.
func (m *Manifest) encode() ([]byte, error) {
	body, err := json.Marshal(storedRoot{
		Command:       m.Command,
		Source:        m.Source,
		storedEdition: encodeEdition(new(m.Edition())),
		Delta:         (*storedDelta)(m.Delta),
		Held:          convertAll(m.Held, encodeNotice),
		Rejected:      convertAll(m.Rejected, encodeNotice),
		Dismissed:     convertAll(m.Dismissed, encodeDismissal),
		AsOf:          m.AsOf,
		Open:          m.Open,
		Purged:        convertAll(m.Purged, func(r *partition.Range) storedDays { return storedDays(*r) }),
		Trial:         m.Trial,
		Pages:         convertAll(m.Pages, encodePageEntry),
		Editions:      convertAll(m.Past.Editions, encodeEdition),
		Undone:        convertAll(m.Past.Undone, func(s *Span) storedSpan { return storedSpan(*s) }),
		Final:         m.Past.Final,
	})
	if err != nil {
		return nil, err
	}
	body = append(body, '\n')
	head, err := json.Marshal(heading{
		Format:   FormatVersion,
		Sequence: m.Sequence,
		ID:       m.ID,
		Parent:   m.Parent,
		Request:  m.Request,
		Time:     m.Time,
		Checksum: checksum(body),
	})
	return append(append(head, '\n'), body...), err
}

func decodeHeading(data []byte) (h heading, body []byte, err error) {
	head, body, _ := bytes.Cut(data, []byte("\n"))
	err = json.Unmarshal(head, &h)
	if h.Format > FormatVersion {
		return h, nil, &newerFormatError{h.Format}
	}
	if err != nil || h.Checksum != checksum(body) {
		return h, nil, errDamagedManifest
	}
	return h, body, nil
}

// decodeManifest returns a manifest whose pages are sealed, or one of version 1 as a single open page.
func decodeManifest(data []byte, sequence int64) (*Manifest, error) {
	h, body, err := decodeHeading(data)
	if err != nil {
		return nil, err
	}
	var root storedRoot
	if json.Unmarshal(body, &root) != nil || h.Sequence != sequence {
		return nil, errDamagedManifest
	}
	m := root.decode()
	m.Commit = h.commit()
	m.Format = h.Format
	if root.Pages == nil {
		return m, m.addVersion1(body)
	}
	return m, nil
}

func (r *storedRoot) decode() *Manifest {
	edition := r.storedEdition.decode()
	m := &Manifest{
		Command:   r.Command,
		Source:    r.Source,
		Charter:   edition.Charter,
		Delta:     (*Delta)(r.Delta),
		Columns:   edition.Columns,
		Fields:    edition.Fields,
		Header:    edition.Header,
		Habits:    edition.Habits,
		Held:      convertAll(r.Held, (*storedNotice).decode),
		Rejected:  convertAll(r.Rejected, (*storedNotice).decode),
		Dismissed: convertAll(r.Dismissed, (*storedDismissal).decode),
		Trial:     r.Trial,
		State: partition.State{
			AsOf:     r.AsOf,
			Keep:     edition.Keep,
			Promises: edition.Promises,
			Open:     r.Open,
			Purged:   convertAll(r.Purged, func(r *storedDays) partition.Range { return partition.Range(*r) }),
		},
		Pages: convertAll(r.Pages, (*storedPageEntry).decode),
		Past: Past{
			Editions: convertAll(r.Editions, (*storedEdition).decode),
			Undone:   convertAll(r.Undone, func(s *storedSpan) Span { return Span(*s) }),
			Final:    r.Final,
		},
	}
	m.listSealed()
	return m
}

func encodeEdition(e *Edition) storedEdition {
	return storedEdition{
		Until:      e.Until,
		Run:        storedRun(e.Run),
		Definition: e.Charter.Definition,
		Feed:       (*storedFeed)(e.Charter.Feed),
		Zone:       e.Charter.Zone,
		NameRules:  e.Charter.NameRules,
		Columns:    convertAll(e.Columns, encodeColumn),
		Fields:     convertAll(e.Fields, func(f *column.Field) storedField { return storedField(*f) }),
		Header:     e.Header,
		Habits:     storedHabits(e.Habits),
		Keep:       e.Keep,
		Promises: convertAll(e.Promises, func(p *partition.Promise) storedPromise {
			return storedPromise{Policy: storedPolicy(p.Policy), Through: p.Through}
		}),
	}
}

func (e *storedEdition) decode() Edition {
	return Edition{
		Until:   e.Until,
		Run:     partition.Run(e.Run),
		Charter: Charter{Definition: e.Definition, Feed: (*Feed)(e.Feed), Zone: e.Zone, NameRules: e.NameRules},
		Columns: convertAll(e.Columns, (*storedColumn).decode),
		Fields:  convertAll(e.Fields, func(f *storedField) column.Field { return column.Field(*f) }),
		Header:  e.Header,
		Habits:  Habits(e.Habits),
		Keep:    e.Keep,
		Promises: convertAll(e.Promises, func(p *storedPromise) partition.Promise {
			return partition.Promise{Policy: partition.Policy(p.Policy), Through: p.Through}
		}),
	}
}

func encodeColumn(c *column.Column) storedColumn {
	return storedColumn{Name: c.Name, Type: c.Type, Seen: c.Seen, SelfEvident: c.SelfEvident, Provisional: c.Provisional, Pinned: c.Pinned}
}

func (c *storedColumn) decode() column.Column {
	field := column.Field{Name: c.Name, Type: c.Type}
	return column.Column{Field: field, Seen: c.Seen, SelfEvident: c.SelfEvident, Provisional: c.Provisional, Pinned: c.Pinned}
}

func encodeNotice(n *partition.Notice) storedNotice {
	return storedNotice{
		Day:         n.Day,
		File:        n.File,
		Reason:      n.Reason,
		Code:        string(n.Code),
		Command:     string(n.Remedy.Command),
		Days:        storedDays(n.Remedy.Days),
		AllowDrop:   n.Remedy.AllowDrop,
		OnlyHeld:    n.Remedy.OnlyHeld,
		Part:        n.Part,
		Fingerprint: n.Fingerprint,
	}
}

func (n *storedNotice) decode() partition.Notice {
	remedy := partition.Remedy{Command: partition.Command(n.Command), Days: partition.Range(n.Days), AllowDrop: n.AllowDrop, OnlyHeld: n.OnlyHeld}
	return partition.Notice{
		Day:         n.Day,
		File:        n.File,
		Reason:      n.Reason,
		Code:        partition.Code(n.Code),
		Remedy:      remedy,
		Part:        n.Part,
		Fingerprint: n.Fingerprint,
	}
}

func encodeDismissal(d *Dismissal) storedDismissal {
	return storedDismissal{Days: storedDays(d.Days), Part: d.Part, Pending: d.Pending, By: d.By}
}

func (d *storedDismissal) decode() Dismissal {
	return Dismissal{Days: partition.Range(d.Days), Part: d.Part, Pending: d.Pending, By: d.By}
}

func encodePageEntry(p *Page) storedPageEntry {
	entry := storedPageEntry{
		Object:      p.object,
		Settled:     (*storedSettlement)(p.Settled),
		Files:       convertAll(p.Files, encodeOutline),
		Units:       p.Units,
		Parts:       p.Parts,
		Example:     p.Example,
		FirstRecord: p.FirstRecord,
		Kept:        p.Kept,
		Quarantines: p.Quarantines,
		KeptSince:   p.KeptSince,
		KeptFrom:    p.KeptFrom,
	}
	if p.Start != Earliest {
		entry.Start = &p.Start
	}
	return entry
}

func (e *storedPageEntry) decode() Page {
	p := Page{
		Start:       Earliest,
		Settled:     (*Settlement)(e.Settled),
		Files:       convertAll(e.Files, (*storedOutline).decode),
		Units:       e.Units,
		Parts:       e.Parts,
		Example:     e.Example,
		FirstRecord: e.FirstRecord,
		Kept:        e.Kept,
		Quarantines: e.Quarantines,
		KeptSince:   e.KeptSince,
		KeptFrom:    e.KeptFrom,
		object:      e.Object,
	}
	if e.Start != nil {
		p.Start = *e.Start
	}
	return p
}

func encodeOutline(o *partition.Outline) storedOutline {
	days := convertAll(o.Days, func(r *partition.Range) storedDays { return storedDays(*r) })
	return storedOutline{ID: o.ID, Partition: o.Partition, Size: o.Size, Hash: o.Hash, Rows: o.Rows, Days: days}
}

func (o *storedOutline) decode() partition.Outline {
	days := convertAll(o.Days, func(d *storedDays) partition.Range { return partition.Range(*d) })
	return partition.Outline{ID: o.ID, Partition: o.Partition, Size: o.Size, Hash: o.Hash, Rows: o.Rows, Days: days}
}
