package partition

import "slices"

// blocks returns those that hold for the day. A rebuild that names the day lifts them.
func (v *verdict) blocks() []Block {
	if v.scope == byName {
		return nil
	}
	return onDay(v.table.stored.Blocks, v.day, func(b *Block) Day { return b.Day })
}

// passOverBlocked takes the texts that a person has turned down out of the day's offer.
func (v *verdict) passOverBlocked() {
	blocks := v.blocks()
	if len(blocks) == 0 || len(v.offered) == 0 {
		return
	}
	byPart := map[string][]*Block{}
	byAlias := map[string][]*Block{}
	for i := range blocks {
		if b := &blocks[i]; b.Lookups == "" {
			byPart[b.Part] = append(byPart[b.Part], b)
			if named, ok := v.req.ReadName(b.Name); ok {
				byAlias[named.Alias] = append(byAlias[named.Alias], b)
			}
		}
	}
	loaded := map[string]*Input{}
	for i := range v.loaded {
		loaded[v.loaded[i].Name] = &v.loaded[i]
	}
	var free []Delivery
	for i := range v.offered {
		d := &v.offered[i]
		stops := func(b *Block) bool { return v.stops(b, d, loaded[d.Name]) }
		if slices.ContainsFunc(byPart[d.Part], stops) || slices.ContainsFunc(byAlias[d.Alias], stops) {
			v.notices.supersede(d, CodeBlocked, "its text has been undone, dropped or dismissed; a rebuild of its day loads it")
			v.blocked = append(v.blocked, *d)
		} else {
			free = append(free, *d)
		}
	}
	v.offered = free
	v.byName = nil
}

// stops reports whether a block of d's part or alias is one of d. own is the unit of d's name, if any.
func (v *verdict) stops(b *Block, d *Delivery, own *Input) bool {
	switch {
	case b.Part != d.Part && v.req.FoldersAreParts && inSiblingFolders(b.Name, d.Name):
		return false
	case b.Name == d.Name && b.Fingerprint == d.Fingerprint:
		return true
	case b.Hash == "":
		return false
	case own != nil && own.sameFile(d) && own.Encoding == b.Encoding:
		return own.Hash == b.Hash
	}
	return v.hash(d.In(b.Encoding)) == b.Hash
}

// isChosen reports whether a person has preferred the unit to another, so that it does not leave with its file.
func (v *verdict) isChosen(u *Input) bool {
	isLater := func(b Block) bool { return b.Part == u.Part && b.By > u.Career.Loaded }
	return v.scope == byPolicy && (u.Career.Chosen || slices.ContainsFunc(v.blocks(), isLater))
}

// keepsOldLookup reports whether a person has dismissed the present lookup files for the day.
func (v *verdict) keepsOldLookup() bool {
	return slices.ContainsFunc(v.blocks(), func(b Block) bool { return b.Lookups != "" && b.Lookups == v.req.Lookups })
}

// rememberBlocked spares the next run from hashing the blocked files again.
func (v *verdict) rememberBlocked(next *State) {
	var encodings []string
	for _, b := range v.blocks() {
		if !slices.Contains(encodings, b.Encoding) {
			encodings = append(encodings, b.Encoding)
		}
	}
	for i := range v.blocked {
		for _, encoding := range encodings {
			d := v.blocked[i].In(encoding)
			if f := v.finding(d); f.Hash != "" {
				v.store(next, d, Finding{Content: f.Content})
			}
		}
	}
}
