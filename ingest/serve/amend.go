package serve

import (
	"context"
	"errors"
	"net/http"

	"github.com/dayfold/dayfold/ingest"
	"github.com/dayfold/dayfold/partition"
)

// amendBody names the days of an undo, a drop or a dismissal, as their flags do.
type amendBody struct {
	Day    *partition.Day `json:"day"`
	From   *partition.Day `json:"from"`
	To     *partition.Day `json:"to"`
	Held   bool           `json:"held"`
	Commit *int64         `json:"commit"`
}

// amend returns the handler that starts one of those. It is polled and cancelled like any other run.
func (s *Server) amend(command partition.Command) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var b amendBody
		if !readBody(w, r, &b) {
			return
		}
		req := s.base
		req.Tables = []string{r.PathValue("table")}
		if err := b.fill(&req, command); err != nil {
			refuse(w, http.StatusBadRequest, err.Error())
			return
		}
		if err := s.checkTables(r.Context(), req.Tables, s.job.StoredTableNames); err != nil {
			fail(w, err)
			return
		}
		s.accept(w, r, req)
	}
}

func (b *amendBody) fill(req *ingest.Request, command partition.Command) error {
	hasRange := b.From != nil || b.To != nil
	if command == partition.Undo {
		if hasRange || b.Held || b.Commit != nil && b.Day == nil {
			return errors.New("undo takes a day, or a day and a commit, or nothing")
		}
		req.Undo = &ingest.Undo{Day: b.Day, Commit: b.Commit}
		return nil
	}
	selection := &partition.Selection{Held: b.Held}
	switch {
	case b.Commit != nil || b.Held && command == partition.Drop:
		return errors.New("only undo takes a commit, and only dismiss takes held")
	case hasRange && (b.From == nil || b.To == nil || *b.To < *b.From):
		return errors.New("give both from and to, in that order")
	case hasRange:
		selection.Ranges = []partition.Range{{Start: *b.From, End: *b.To + 1}}
	case b.Day == nil && !b.Held:
		return errors.New("say which days: day, or from and to")
	}
	if b.Day != nil {
		selection.Days = []partition.Day{*b.Day}
	}
	if command == partition.Drop {
		req.Drop = selection
	} else {
		req.Dismiss = selection
	}
	return nil
}

// lookAtDay returns a handler that answers with a report about one day. The report carries the table's error itself.
func (s *Server) lookAtDay(look func(context.Context, ingest.Request, partition.Day) (*ingest.Report, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		day, err := partition.ParseDay(r.PathValue("day"))
		if err != nil {
			refuse(w, http.StatusBadRequest, err.Error())
			return
		}
		req := s.base
		req.Tables = []string{r.PathValue("table")}
		if err := s.checkTables(r.Context(), req.Tables, s.job.StoredTableNames); err != nil {
			fail(w, err)
			return
		}
		report, _ := look(r.Context(), req, day)
		reply(w, http.StatusOK, report)
	}
}
