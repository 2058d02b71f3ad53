package ingest_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dayfold/dayfold/ingest"
	"github.com/dayfold/dayfold/internal/s3test"
)

type s3World struct {
	*world
	*s3test.Server
}

func newS3World(t *testing.T) s3World {
	t.Helper()
	w := s3World{newWorld(t), s3test.New(t)}
	w.source, w.output = "s3://bucket/sales", "s3://bucket/lake"
	return w
}

func (w s3World) upload(name, text string) { w.check(w.Put("sales/"+fileName(name), lines(text))) }

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>dummy-key may not</Message></Error>", code)
}

func TestS3ListingFailsOnItsSecondPage(t *testing.T) {
	w := newS3World(t)
	for i := range 1100 {
		w.upload(day("2020-01-01").Time().AddDate(0, 0, i).Format("20060102"), "id/1")
	}
	w.equal(w.with(`on_missing = "drop"`).refresh().Rows, int64(1100))

	var requests atomic.Int64
	w.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		requests.Add(1)
		next.ServeHTTP(rw, r)
	})
	if w.equal(w.refresh().FilesRead, 0); requests.Load() > 15 {
		t.Errorf("an idle refresh made %d requests", requests.Load())
	}

	w.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Has("continuation-token") {
			refuse(rw, http.StatusForbidden, "AccessDenied")
		} else {
			next.ServeHTTP(rw, r)
		}
	})
	if report := w.fails("listing", "AccessDenied"); strings.Contains(*report.Error, "dummy-key") {
		t.Errorf("the error quotes the access key: %s", *report.Error)
	}
	w.equal(len(w.table().Rows), 1100)
}

func TestS3ReadsOnlyItsOwnPrefix(t *testing.T) {
	w := newS3World(t)
	w.upload("0105", "id/1")
	w.check(w.Put("sales/", nil))
	w.check(w.Put("sales_old/s_20240106.csv", lines("id/2")))
	report, err := w.job().Run(t.Context(), ingest.Request{})
	w.check(err)
	w.has("id:int64", "1").equal(report.Ignored, []ingest.Ignored{})
}

func TestS3ObjectReplacedBetweenTwoReads(t *testing.T) {
	w := newS3World(t)
	w.upload("0105", "id/1/1/1/1")
	var cut atomic.Bool
	w.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if !strings.HasSuffix(r.URL.Path, ".csv") || cut.Swap(true) {
			next.ServeHTTP(rw, r)
			return
		}
		whole := httptest.NewRecorder()
		next.ServeHTTP(whole, r)
		w.upload("0105", "id/2/2/2/2")
		rw.Header().Set("ETag", whole.Header().Get("ETag"))
		rw.Header().Set("Content-Length", whole.Header().Get("Content-Length"))
		fmt.Fprint(rw, whole.Body.String()[:7])
	})
	w.gives("id:int64", "2", "2", "2", "2")
}

func TestS3NewETagsAndGlacier(t *testing.T) {
	w := newS3World(t)
	w.upload("0105", "id/1")
	w.upload("0106", "id/2")
	w.refresh()
	files := w.table().Files
	w.upload("0105", "\uFEFFid/1")
	w.upload("0107", "id/3")
	w.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "0106.csv") || strings.HasSuffix(r.URL.Path, "0107.csv") {
			refuse(rw, http.StatusForbidden, "InvalidObjectState")
		} else {
			next.ServeHTTP(rw, r)
		}
	})
	report := w.with(`commit_mode = "partial"`).fails("1 faulty file", "s_20240107.csv", "restore it")
	w.has("id:int64", "1", "2").equal(w.table().Files, files)
	w.equal(len(report.Tables[0].Gone), 0)
}

func TestS3LostRepliesAndConflicts(t *testing.T) {
	w := newS3World(t)
	w.upload("0105", "id/1")
	var puts atomic.Int64
	w.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method != http.MethodPut || !strings.HasSuffix(r.URL.Path, ".manifest") {
			next.ServeHTTP(rw, r)
		} else if n := puts.Add(1); n == 1 {
			refuse(rw, http.StatusConflict, "ConditionalRequestConflict")
		} else if n == 2 {
			next.ServeHTTP(httptest.NewRecorder(), r)
			refuse(rw, http.StatusInternalServerError, "InternalError")
		} else {
			next.ServeHTTP(rw, r)
		}
	})
	w.equal(changes(w.refresh()), "2024-Q1-01 created")
	w.has("id:int64", "1").equal(puts.Load(), int64(3))
}
