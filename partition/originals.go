package partition

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// original is a text that a delivery may be a copy of.
type original struct {
	// file is where the text is or was, with the part and version that it has there.
	file Delivery
	// hash is empty if the text has not been read.
	hash    string
	missing bool // the source no longer has it there
	unit    *Input
	// replaced is set if it is only known from the table's history.
	replaced bool
	// text is its hash, or its size if that is all there is to go by. It is set once its namesakes are sorted by text.
	text string
}

// namesakes are a day's originals that have one alias. A day can have thousands, in sibling folders, so they are never all searched.
type namesakes struct {
	all kin
	// byFolder has each under the folders where it has been seen.
	byFolder map[string][]*original
	// byText has the first indexed of all.
	byText    map[string]*kin
	indexed   int
	encodings []string
}

// kin is some originals, arranged for finding one that a file in none of their folders may be a copy of.
type kin struct {
	members, missing []*original
	// levels has one for each depth of a home.
	levels []*original
}

func (k *kin) add(o *original) {
	k.members = append(k.members, o)
	if o.missing {
		k.missing = append(k.missing, o)
	}
	if !slices.ContainsFunc(k.levels, func(other *original) bool { return other.depth() == o.depth() }) {
		k.levels = append(k.levels, o)
	}
}

func (o *original) depth() int { return depthOf(o.file.HomeName()) }

type originals map[string]*namesakes

func (all originals) add(o *original) {
	group := all[o.file.Alias]
	if group == nil {
		group = &namesakes{byFolder: map[string][]*original{}}
		all[o.file.Alias] = group
	}
	group.all.add(o)
	seen := &Unit{Delivery: o.file}
	if o.unit != nil {
		seen = &o.unit.Unit
	}
	for _, folder := range seen.folders() {
		group.byFolder[folder] = append(group.byFolder[folder], o)
	}
}

// mayBeCopyOfAny reports whether d is worth hashing.
func (v *verdict) mayBeCopyOfAny(group *namesakes, d *Delivery) bool {
	isOriginal := func(o *original) bool { return v.mayBeCopyOf(o, d) }
	return slices.ContainsFunc(group.byFolder[folderOf(d.Name)], isOriginal) || v.findElsewhere(&group.all, d) != nil
}

// findElsewhere returns an original that d may be a copy of, without regard to where they have been seen, or nil.
func (v *verdict) findElsewhere(k *kin, d *Delivery) *original {
	isOriginal := func(o *original) bool { return v.mayBeCopyOf(o, d) }
	if i := slices.IndexFunc(k.levels, isOriginal); i >= 0 {
		return k.levels[i]
	}
	// The rest lie in sibling folders.
	siblings := k.members
	if v.req.FoldersAreParts {
		siblings = k.missing
		if len(siblings) == 0 || v.table.deliversParts(folderOf(d.Name)) {
			return nil
		}
	}
	if i := slices.IndexFunc(siblings, isOriginal); i >= 0 {
		return siblings[i]
	}
	return nil
}

// mayBeCopyOf reports whether d would be a copy of o if it had the same text. Only between sibling folders can it be more.
func (v *verdict) mayBeCopyOf(o *original, d *Delivery) bool {
	home := o.file.HomeName()
	isOrdered := o.file.Version.Below(d.Version) || d.Version.Below(o.file.Version)
	switch {
	case o.replaced && o.file.Name == d.Name:
		return false
	case !inSiblingFolders(home, d.Name) || folderOf(o.file.Name) == folderOf(d.Name):
		return true
	case o.unit != nil && slices.Contains(o.unit.folders(), folderOf(d.Name)):
		return true
	case isOrdered && compareFolders(home, d.Name) != numberAndWord:
		return false // the folders have an order, as times of day do
	case !v.req.FoldersAreParts:
		return true
	}
	// Under same_day = "parts" it takes a move, into a folder that is not known to deliver parts of its own.
	hasRows := o.unit == nil || o.unit.HadRows()
	return o.missing && hasRows && compareFolders(home, d.Name) != twoNumbers && !v.table.deliversParts(folderOf(d.Name))
}

// takeForCopy gives d the home of the original that has its text, and reports whether there is one.
func (v *verdict) takeForCopy(group *namesakes, d *Delivery) bool {
	best := v.findOriginal(group, d)
	if best == nil {
		return false
	}
	if v.req.FoldersAreParts && !best.missing && d.Part != best.file.Part {
		v.copies = append(v.copies, fmt.Sprintf("%s has the same text as %s", d.Name, best.file.Name))
	}
	d.StandIn(&best.file)
	d.overwritten = best.file.overwritten
	return true
}

func (v *verdict) findOriginal(group *namesakes, d *Delivery) *original {
	v.indexTexts(group)
	var texts []string
	for _, encoding := range group.encodings {
		texts = append(texts, v.hash(d.In(encoding)))
	}
	texts = append(texts, sizeKey(d))
	// Several parts can have one text. The copy is that of the part in or below whose folder it lies.
	for _, folder := range foldersAbove(d.Name) {
		for _, o := range group.byFolder[folder] {
			isNear := folder == folderOf(d.Name) || filedBelow(folder, d)
			if isNear && o.text != "" && slices.Contains(texts, o.text) && v.mayBeCopyOf(o, d) {
				return o
			}
		}
	}
	for _, text := range texts {
		if k := group.byText[text]; k != nil {
			if o := v.findElsewhere(k, d); o != nil {
				return o
			}
		}
	}
	return nil
}

func (v *verdict) indexTexts(group *namesakes) {
	if group.byText == nil {
		group.byText = map[string]*kin{}
	}
	for _, o := range group.all.members[group.indexed:] {
		switch {
		case o.hash != "":
			o.text = o.hash
		case o.missing:
			o.text = sizeKey(&o.file)
		default:
			o.text = v.hash(&o.file)
		}
		if o.text != "" {
			group.byText[o.text] = cmp.Or(group.byText[o.text], &kin{})
			group.byText[o.text].add(o)
		}
		if !slices.Contains(group.encodings, o.file.Encoding) {
			group.encodings = append(group.encodings, o.file.Encoding)
		}
	}
	group.indexed = len(group.all.members)
}

func sizeKey(d *Delivery) string { return "size " + strconv.FormatInt(d.Size, 10) }
