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

// differByNumber reports whether sibling folders are told apart by numbers, as times and store codes are.
func differByNumber(a, b string) bool {
	others := strings.Split(path.Dir(b), "/")
	for i, segment := range strings.Split(path.Dir(a), "/") {
		if segment != others[i] && digitsOf(segment) != "" && digitsOf(others[i]) != "" {
			return true
		}
	}
	return false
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
