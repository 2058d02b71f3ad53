package partition

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// folderOf returns a name's folder with a final slash. That of the source itself is "./".
func folderOf(name string) string {
	slash := strings.LastIndexByte(name, '/')
	if slash < 0 {
		return "./"
	}
	return name[:slash+1]
}

// inFolder returns the name that a file would have in another folder.
func inFolder(folder, name string) string {
	return strings.TrimPrefix(folder, "./") + path.Base(name)
}

func depthOf(name string) int { return strings.Count(name, "/") }

func folderDepth(folder string) int { return depthOf(strings.TrimPrefix(folder, "./")) }

// inSiblingFolders reports whether two names lie in different folders of the same depth, such as north/ and south/.
func inSiblingFolders(a, b string) bool {
	return depthOf(a) == depthOf(b) && folderOf(a) != folderOf(b)
}

// folderContrast is what tells two sibling folders apart.
type folderContrast int

const (
	twoWords      folderContrast = iota // north/ and south/
	numberAndWord                       // 2025/ and archive/
	twoNumbers                          // times of day, or store codes
)

// compareFolders takes two names in sibling folders.
func compareFolders(a, b string) folderContrast {
	contrast := twoWords
	others := strings.Split(path.Dir(b), "/")
	for i, segment := range strings.Split(path.Dir(a), "/") {
		isNumber := digitsOf(segment) != ""
		isOtherNumber := digitsOf(others[i]) != ""
		switch {
		case segment == others[i]:
		case isNumber && isOtherNumber:
			return twoNumbers
		case isNumber || isOtherNumber:
			contrast = numberAndWord
		}
	}
	return contrast
}

// foldersAbove returns a name's folder, and then what is left of that without some of its levels, the longest first.
func foldersAbove(name string) []string {
	const mostLevels = 6 // the list doubles with each
	levels := strings.SplitAfter(folderOf(name), "/")
	levels = levels[:len(levels)-1]
	fixed := max(len(levels)-mostLevels, 0)
	folders := []string{strings.Join(levels[:fixed], "")}
	for _, level := range levels[fixed:] {
		for _, above := range folders {
			folders = append(folders, above+level)
		}
	}
	folders = slices.DeleteFunc(folders, func(folder string) bool { return folder == "" })
	slices.SortStableFunc(folders, func(a, b string) int { return depthOf(b) - depthOf(a) })
	return folders
}

// filedBelow reports whether a delivery's folder is the given one with more levels that say nothing new:
// words such as "archive", or the start of the delivery's own date.
func filedBelow(folder string, d *Delivery) bool {
	above := strings.Split(path.Clean(folder), "/")
	if folder == "./" {
		above = nil
	}
	if depthOf(d.Name) <= len(above) {
		return false
	}
	var digits string
	for segment := range strings.SplitSeq(path.Dir(d.Name), "/") {
		if len(above) > 0 && segment == above[0] {
			above = above[1:]
		} else {
			digits += digitsOf(segment)
		}
	}
	return len(above) == 0 && strings.HasPrefix(strconv.Itoa(int(d.Day.Key())), digits)
}

func digitsOf(text string) string {
	return strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, text)
}

// folders lists where the unit has been seen.
func (u *Unit) folders() []string {
	folders := []string{folderOf(u.HomeName()), folderOf(u.LoadedAs()), folderOf(u.Name)}
	for line := range strings.Lines(u.Visited) {
		folders = append(folders, strings.TrimSuffix(line, "\n"))
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// visit records that the unit has been seen in some folders.
func (u *Unit) visit(folders ...string) {
	for _, folder := range folders {
		if !slices.Contains(u.folders(), folder) {
			u.Visited += folder + "\n"
		}
	}
}

// deliversParts reports whether a folder is among the part folders. To say no, the planner has to see every unit.
func (p *planner) deliversParts(folder string) bool {
	if p.partFolders()[folder] {
		return true
	}
	p.plan.Unseal = len(p.stored.Sealed) > 0
	return false
}

// partFolders returns the folders that have delivered a part beside another folder's of the same name.
// loaded is in day order.
func partFolders(loaded []Input) map[string]bool {
	folders := map[string]bool{}
	byAlias := map[string]*Input{}
	for i := range loaded {
		u := &loaded[i]
		if other := byAlias[u.Alias]; other != nil && other.Day == u.Day {
			folders[folderOf(u.HomeName())] = true
			folders[folderOf(other.HomeName())] = true
		}
		byAlias[u.Alias] = u
	}
	return folders
}
