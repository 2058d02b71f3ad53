package partition

// Unit is a delivery whose rows are in the table: the one winner of a day and part.
type Unit struct {
	Delivery
	Content
	Rows int64 `json:"rows"`
	// Filtered is set if the delivery had rows, and where has left out all of them.
	Filtered bool `json:"filtered,omitempty"`
	// Origin is the name at load, if the delivery has been renamed since.
	Origin string `json:"origin,omitempty"`
	// Visited has a line for each other folder in which the unit, or one that it replaced, has been seen.
	Visited string `json:"visited,omitempty"`
	// Replaces, on a day's first unit, has the hashes of deliveries that divided the day another way, so that they never come back.
	Replaces string `json:"replaces,omitempty"`
	// Recipe identifies the definition that the rows were read by, and Lookups the reference data joined to them.
	Recipe  string `json:"recipe,omitempty"`
	Lookups string `json:"lookups,omitempty"`
	// Quarantine names where the rows that were set aside are stored, and Quarantined counts them.
	Quarantine  string `json:"quarantine,omitempty"`
	Quarantined int    `json:"quarantined,omitempty"`

	// Redated is set while the rows carry another day than the name now gives,
	// and Misnamed while they carry another name than LoadedAs. Neither is ever committed.
	Redated  bool `json:"redated,omitempty"`
	Misnamed bool `json:"misnamed,omitempty"`
}

// LoadedAs returns the name that the unit's rows carry.
func (u *Unit) LoadedAs() string {
	if u.Origin != "" {
		return u.Origin
	}
	return u.Name
}

// HadRows reports whether the delivery had rows, even if none of them is stored.
func (u *Unit) HadRows() bool { return u.Rows > 0 || u.Filtered }

// Weight estimates the work that the unit takes, in bytes of text.
func (u *Unit) Weight() int64 { return max(u.Size, u.Bytes) }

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

// FirstDay returns the day of the file's first unit.
func (f *File) FirstDay() Day { return f.Units[0].Day }

// LastDay returns the day of the file's last unit.
func (f *File) LastDay() Day { return f.Units[len(f.Units)-1].Day }

// Leftover is a file that lost to another and was still in the source at the last run.
// Remembering it keeps it from winning, or from loading as a part, once it is tidied into another folder.
type Leftover struct {
	Fingerprint string `json:"fingerprint"`
	Size        int64  `json:"size"`
	// Hash is empty if the file has never been read.
	Hash     string `json:"hash,omitempty"`
	Encoding string `json:"encoding,omitempty"`
	Home     string `json:"home,omitempty"`
	// Overwritten is set if another text of the same version has replaced this one.
	Overwritten bool `json:"overwritten,omitempty"`
}

// State is what the planner knows of a stored table. The zero value is a table that does not exist yet.
type State struct {
	// AsOf is the today of the last refresh, and Keep its keep.
	AsOf *Day    `json:"asOf,omitempty"`
	Keep Periods `json:"keep,omitzero"`
	// Promises are the earlier policies that some days were loaded under.
	Promises []Promise `json:"promises,omitempty"`
	// Open lists days that had a change waiting while they were open. They stay open until it lands.
	Open []Day `json:"open,omitempty"`
	// Findings spares deliveries that did not load from being read on every run. It is by [Delivery.FindingKey].
	Findings map[string]Finding `json:"findings,omitempty"`
	// Leftovers is by name.
	Leftovers map[string]Leftover `json:"leftovers,omitempty"`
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
