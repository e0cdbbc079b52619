package report

import (
	_ "embed" // For the page's template.
	"html/template"
	"io"
)

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{"percent": percent}).Parse(pageSource))

// page is what the template shows.
type page struct {
	*Report
	Headlines, Rows []row
	Plots           []plot
}

// WriteHTML writes the report as one page that loads nothing and has no script.
func (r *Report) WriteHTML(w io.Writer) error {
	return pageTemplate.Execute(w, page{Report: r, Rows: r.rows(), Plots: plots(r.Timeline), Headlines: []row{
		{"messages a second", count(r.Throughput)},
		{"loss", percent(r.Loss)},
		{"p50 latency", r.Latency.P50.String()},
		{"p99 latency", r.Latency.P99.String()},
		{"longest stall", r.LongestStall.String()},
		{"disconnects", count(r.Peers.Disconnects)},
	}})
}

func plots(samples []Sample) []plot {
	if len(samples) == 0 {
		return nil
	}
	// The finest steps: histograms hold microseconds, and the rest are counts.
	const microsecond, whole = 0.001, 1
	return []plot{
		newPlot(samples, "Latency", "ms", microsecond,
			series{"p50", func(s Sample) float64 { return float64(s.Latency.P50) }},
			series{"p99", func(s Sample) float64 { return float64(s.Latency.P99) }},
			series{"p99.9", func(s Sample) float64 { return float64(s.Latency.P999) }}),
		newPlot(samples, "Throughput", "messages a second", whole,
			series{"received", func(s Sample) float64 { return s.Received }},
			series{"sent", func(s Sample) float64 { return s.Sent }}),
		newPlot(samples, "Stalls", "ms", microsecond,
			series{"longest stall", func(s Sample) float64 { return float64(s.LongestStall) }},
			series{"tester's tick lateness, p99", func(s Sample) float64 { return float64(s.Lateness.P99) }}),
		newPlot(samples, "Peers", "", whole,
			series{"playing", func(s Sample) float64 { return float64(s.Playing) }},
			series{"moves so far", func(s Sample) float64 { return float64(s.Moves) }},
			series{"disconnects so far", func(s Sample) float64 { return float64(s.Disconnects) }}),
	}
}
