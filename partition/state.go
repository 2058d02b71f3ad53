package partition

// Delivery is one thing that a source offers for a day. The planner gives no meaning to its Name.
type Delivery struct {
	Name string `json:"name"`
	Day  Day    `json:"day"`
	Part string `json:"part,omitempty"`
	// Set says how the day is divided: [Whole], [OpenSet], or the M of "N of M".
	Set     int     `json:"set,omitempty"`
	Version Version `json:"version,omitzero"`
	// Variant is whatever else tells deliveries of one part apart. Two variants of a part are ambiguous.
	Variant string `json:"variant,omitempty"`
	// Fingerprint changes whenever the text may have. It is a hint: only a hash proves a change.
	Fingerprint string `json:"fingerprint"`
	Size        int64  `json:"size"`

	// Alias stays the same when a delivery is moved or compressed.
	Alias string `json:"-"`
	// Wait says why the delivery cannot be read yet, if it cannot.
	Wait string `json:"-"`
}

// The ways to divide a day, other than into a known number of parts.
const (
	Whole   = 0
	OpenSet = -1
)

// Version orders the deliveries of one part. The zero value is the lowest.
type Version struct {
	// Rank sorts as the versions do.
	Rank string `json:"rank,omitempty"`
	// Scheme names the numbering. Ranks of two different schemes cannot be compared.
	Scheme string `json:"scheme,omitempty"`
}

// Content is what reading a delivery to its end shows.
type Content struct {
	Hash  string `json:"hash,omitempty"`  // of the text
	Bytes int64  `json:"bytes,omitempty"` // of the text
	Mark  string `json:"mark,omitempty"`  // the maximum that [ByMark] watches
}

// Unit is a delivery whose rows are in the table: the one winner of a day and part.
type Unit struct {
	Delivery
	Content
	Rows int64 `json:"rows"`
	// Origin is the name at load, if the delivery has been renamed since.
	Origin string `json:"origin,omitempty"`
	// Replaces, on a day's first unit, has the hashes of deliveries that divided the day another way, so that they never come back.
	Replaces string `json:"replaces,omitempty"`
	// Recipe identifies the definition that the rows were read by, and Lookups the reference data joined to them.
	Recipe  string `json:"recipe,omitempty"`
	Lookups string `json:"lookups,omitempty"`
	// Quarantine names where the rows that were set aside are stored, and Quarantined counts them.
	Quarantine  string `json:"quarantine,omitempty"`
	Quarantined int    `json:"quarantined,omitempty"`

	// Redated is set when an edited pattern gives the name another day than its rows carry.
	Redated bool `json:"redated,omitempty"`
}

// LoadedAs returns the name that the unit's rows carry.
func (u *Unit) LoadedAs() string {
	if u.Origin != "" {
		return u.Origin
	}
	return u.Name
}

// File is a stored run of whole days within one partition.
type File struct {
	ID        string    `json:"id"`
	Partition Partition `json:"partition"`
	Size      int64     `json:"size"`
	Hash      string    `json:"hash"`
	Units     []Unit    `json:"units"`
}

// Rows counts the file's rows.
func (f *File) Rows() (rows int64) {
	for i := range f.Units {
		rows += f.Units[i].Rows
	}
	return rows
}

// Finding is what is known about a delivery beyond its name. It holds while the fingerprint does.
type Finding struct {
	Fingerprint string `json:"fingerprint"`
	Content
	Parsed bool   `json:"parsed,omitempty"` // the rows were read, so Mark is known
	Empty  bool   `json:"empty,omitempty"`
	Fault  string `json:"fault,omitempty"`
	Wait   string `json:"wait,omitempty"`
}

// State is what the planner knows of a stored table. The zero value is a table that does not exist yet.
type State struct {
	// AsOf is the today of the last refresh.
	AsOf *Day `json:"asOf,omitempty"`
	// Keep is the history that rows with no source left are owed. It lags a shortened policy until they are released.
	Keep Periods `json:"keep,omitzero"`
	// Open lists days that had a change waiting while they were open. They stay open until it lands.
	Open []Day `json:"open,omitempty"`
	// Findings spares deliveries that did not load from being read on every run.
	Findings map[string]Finding `json:"findings,omitempty"`
	// Files are in day order.
	Files []File `json:"files"`
}

// Rows counts the table's rows.
func (s *State) Rows() (rows int64) {
	for i := range s.Files {
		rows += s.Files[i].Rows()
	}
	return rows
}

// Units yields every unit in day order.
func (s *State) Units(yield func(*Unit) bool) {
	for i := range s.Files {
		for j := range s.Files[i].Units {
			if !yield(&s.Files[i].Units[j]) {
				return
			}
		}
	}
}
