package serve

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/dayfold/dayfold/ingest"
	"github.com/dayfold/dayfold/partition"
)

// metrics counts this process's runs, and reads the tables' state on each scrape.
type metrics struct {
	server    *Server
	handler   http.Handler
	runs      *prometheus.CounterVec
	failures  *prometheus.CounterVec
	durations prometheus.Histogram
	gauges    []gauge
}

type gauge struct {
	*prometheus.Desc
	value func(*ingest.TableReport) (value float64, known bool)
}

func newGauge(name, help string, value func(*ingest.TableReport) (float64, bool)) gauge {
	return gauge{prometheus.NewDesc("dayfold_table_"+name, help, []string{"table"}, nil), value}
}

func newMetrics(s *Server) *metrics {
	m := &metrics{
		server:   s,
		runs:     prometheus.NewCounterVec(prometheus.CounterOpts{Name: "dayfold_runs_total", Help: "Runs of this process, by status."}, []string{"status"}),
		failures: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "dayfold_table_failures_total", Help: "Runs of this process in which the table failed."}, []string{"table"}),
		durations: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "dayfold_run_duration_seconds", Help: "How long the runs of this process took.", Buckets: prometheus.ExponentialBuckets(0.01, 4, 10),
		}),
		gauges: []gauge{
			newGauge("rows", "Rows in the table.", func(t *ingest.TableReport) (float64, bool) { return float64(t.Rows), true }),
			newGauge("held_files", "Files that wait for a rebuild.", func(t *ingest.TableReport) (float64, bool) { return float64(len(t.Held)), true }),
			newGauge("rejected_files", "Faulty files.", func(t *ingest.TableReport) (float64, bool) { return float64(len(t.Rejected)), true }),
			newGauge("missing_days", "Gaps between the first day and the last.", func(t *ingest.TableReport) (float64, bool) { return float64(len(t.Missing)), true }),
			newGauge("newest_day_timestamp_seconds", "The newest loaded day up to today, at midnight UTC.", func(t *ingest.TableReport) (float64, bool) {
				return newestDay(t, *cmp.Or(s.base.AsOf, new(s.job.Today())))
			}),
			newGauge("last_commit_timestamp_seconds", "When the table was last committed.", func(t *ingest.TableReport) (float64, bool) {
				if t.Committed == nil {
					return 0, false
				}
				return float64(t.Committed.Unix()), true
			}),
		},
	}
	for _, status := range []ingest.Status{ingest.Completed, ingest.Failed, ingest.Cancelled, ingest.Disabled} {
		m.runs.WithLabelValues(string(status))
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(m, m.runs, m.failures, m.durations)
	m.handler = promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
	return m
}

func newestDay(t *ingest.TableReport, today partition.Day) (seconds float64, known bool) {
	for _, day := range t.Days {
		if len(day.Files) > 0 && day.Day <= today {
			seconds, known = float64(day.Day.Time().Unix()), true
		}
	}
	return seconds, known
}

// Observe counts a finished run in the metrics. The server does this itself for the runs that it starts.
func (s *Server) Observe(report *ingest.Report) {
	s.metrics.runs.WithLabelValues(string(report.Status)).Inc()
	s.metrics.durations.Observe(report.EndTime.Sub(report.StartTime).Seconds())
	for _, t := range report.Tables {
		if failures, err := s.metrics.failures.GetMetricWithLabelValues(t.Name); err == nil && t.Status == ingest.Failed {
			failures.Inc()
		}
	}
}

// Describe implements [prometheus.Collector].
func (m *metrics) Describe(descriptions chan<- *prometheus.Desc) {
	for _, g := range m.gauges {
		descriptions <- g.Desc
	}
}

// Collect implements [prometheus.Collector]. A table that cannot be read has no values, which alerts can test for.
func (m *metrics) Collect(values chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	report, _ := m.server.job.Status(ctx, m.server.base)
	for _, t := range report.Tables {
		for i := 0; t.Calendar != nil && i < len(m.gauges); i++ {
			value, known := m.gauges[i].value(t)
			if metric, err := prometheus.NewConstMetric(m.gauges[i].Desc, prometheus.GaugeValue, value, t.Name); known && err == nil {
				values <- metric
			}
		}
	}
}
