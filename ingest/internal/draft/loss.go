package draft

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dayfold/dayfold/partition"
)

// HarmKind is a way in which rows can be lost or changed.
type HarmKind int

// The kinds of harm.
const (
	UnitRemoved       HarmKind = iota // all the rows of a file leave
	RowsRemoved                       // where leaves some out
	ColumnsRemoved                    // columns leave
	ValuesAltered                     // a declared type does not keep some values
	RedatedPastKeep                   // an edited name moves rows to a day that would expire
	Outranked                         // an edited name makes a file a lower version of another
	FileLost                          // no copy is left of a data file
	Unshapeable                       // the stored rows are not enough for the new shaping
	LookupColumnsLost                 // a lookup file has lost columns
	Regrouped                         // an edit gives a database's rows other days
)

// Harm is what would happen to some rows.
type Harm struct {
	Kind    HarmKind
	Rows    int64
	Columns []string
	Detail  string
}

// needsOnlyCopy reports whether the harm is none while the source still has the rows.
func (h Harm) needsOnlyCopy() bool { return h.Kind != Unshapeable }

// Loss is one harm to some days.
type Loss struct {
	Harm Harm
	Days []partition.Day
}

// lossList has a loss for each kind of harm, lost file and altered column.
type lossList []Loss

func (list *lossList) add(day partition.Day, harms []Harm) {
	for _, harm := range harms {
		i := slices.IndexFunc(*list, func(loss Loss) bool {
			sameFile := harm.Kind != FileLost || harm.Detail == loss.Harm.Detail
			return harm.Kind == loss.Harm.Kind && sameFile && slices.Equal(harm.Columns, loss.Harm.Columns)
		})
		if i < 0 {
			*list = append(*list, Loss{Harm: harm, Days: []partition.Day{day}})
			continue
		}
		loss := &(*list)[i]
		loss.Harm.Rows += harm.Rows
		loss.Days = append(loss.Days, day)
	}
}

// LossError is the gate's refusal. Nothing has been changed.
type LossError struct {
	Losses []Loss
	// Edits lists how the definition differs from the stored one.
	Edits []string
	// IsQueried is set if the source is a database.
	IsQueried bool
}

func (e *LossError) Error() string {
	if first := e.Losses[0].Harm; first.Kind == LookupColumnsLost {
		return fmt.Sprintf("no lookup file has the %s any more, and the table would lose that on every day: "+
			"put it back, or use --allow-drop", nameColumns(first.Columns))
	}
	cause := "the source no longer has the files of some days, so their rows are the only copy"
	advice := "Put the files back, or use --allow-drop if this is meant"
	if e.IsQueried {
		cause = "the database does not give the same rows for some days, so the stored ones may be the only copy"
		advice = "Use --allow-drop if this is meant"
	}
	var text strings.Builder
	text.WriteString(cause + ". Nothing was changed, since")
	for _, loss := range e.Losses {
		fmt.Fprintf(&text, "\n  %s: %s", partition.SpellDays(loss.Days), loss.Harm.describe())
	}
	switch edits := strings.Join(e.Edits, ", "); {
	case edits == "":
		text.WriteString("\n" + advice)
	case e.IsQueried:
		fmt.Fprintf(&text, "\nThe definition was edited: %s. Undo that, or use --allow-drop if this is meant", edits)
	default:
		fmt.Fprintf(&text, "\nThe definition was edited: %s. Undo that, put the files back, or use --allow-drop if this is meant", edits)
	}
	text.WriteString(". `dayfold history --day` shows what a day has, and `dayfold undo` takes a run back")
	return text.String()
}

func (h Harm) describe() string {
	rows := count(h.Rows, "row")
	switch h.Kind {
	case RowsRemoved:
		return "where would remove " + rows
	case ColumnsRemoved:
		return fmt.Sprintf("%s would lose the %s", rows, nameColumns(h.Columns))
	case ValuesAltered:
		return fmt.Sprintf("values of the %s would change, among %s (%s)", nameColumns(h.Columns), rows, h.Detail)
	case RedatedPastKeep:
		return rows + " would move to days older than keep, and expire"
	case Outranked:
		return rows + " would count as an outranked version of another file"
	case FileLost:
		return fmt.Sprintf("%s would be given up with %s, which is missing or cut short, unless you restore it from a backup", rows, h.Detail)
	case Regrouped:
		return rows + " would give way to whatever the database has now, since a row's day would be decided another way"
	case Unshapeable:
		return fmt.Sprintf("%s, as stored, cannot follow the shaping: %s", rows, h.Detail)
	default:
		return rows + " would be removed"
	}
}

func nameColumns(names []string) string {
	const most = 20
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%q", name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	if len(names) == 1 {
		return "column " + quoted[0]
	}
	return "columns " + strings.Join(quoted, ", ")
}

func count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
