package main

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// A shape is a kind of CSV file.
type shape struct {
	header string
	// row appends one row, without its line end.
	row func(g *generator)
}

// generator is the state of one file's rows.
type generator struct {
	*rand.Rand
	line  []byte
	day   time.Time
	index int
	final bool // the last row of the last file
}

func (g *generator) text(s string) { g.line = append(append(g.line, s...), ',') }

func (g *generator) integer(n int) { g.line = append(strconv.AppendInt(g.line, int64(n), 10), ',') }

func (g *generator) float(f float64, places int) {
	g.line = append(strconv.AppendFloat(g.line, f, 'f', places, 64), ',')
}

func (g *generator) pick(words []string) string { return words[g.IntN(len(words))] }

// skewed favours small numbers, as customers and products do.
func (g *generator) skewed(n int) int { return int(float64(n) * g.Float64() * g.Float64()) }

func (g *generator) sentence(words []string, length int, gap string) {
	g.line = append(g.line, '"')
	for i := range length {
		g.line = append(g.line, words[g.skewed(len(words))]...)
		if i == length/2 {
			g.line = append(g.line, gap...)
		} else if i < length-1 {
			g.line = append(g.line, ' ')
		}
	}
	g.line = append(g.line, '"', ',')
}

// vocabulary makes up words from syllables.
func vocabulary(syllables string) []string {
	random, parts := rand.New(rand.NewPCG(7, 7)), strings.Fields(syllables)
	words := make([]string, 3000)
	for i := range words {
		for range 1 + random.IntN(3) {
			words[i] += parts[random.IntN(len(parts))]
		}
	}
	return words
}

var (
	latin     = vocabulary("an ber cal do en fi gor hu is jan ke lo mer nu op pra qui ros sta tun ul ve wor xi yo zel")
	foreign   = vocabulary("на ко ви стр ём 東 京 語 の カ 한 국 é ñ ü ß ø αλ φα ما رس 😀")
	countries = strings.Fields("DE FR GB US IT ES NL PL SE JP BR IN")
	statuses  = strings.Fields("new paid packed shipped delivered returned")
)

func orders(gap string) shape {
	return shape{"order_id,ordered_at,customer_id,store_id,sku,country,status,quantity,unit_price,discount,gift,note", func(g *generator) {
		g.integer(int(g.day.Unix()/86400)*10_000_000 + g.index)
		g.line = append(g.day.Add(time.Duration(g.IntN(86400))*time.Second).AppendFormat(g.line, time.DateTime), ',')
		g.integer(1 + g.skewed(2_000_000))
		g.integer(1 + g.IntN(400))
		g.text("SKU-" + strconv.Itoa(10000+g.skewed(8000)))
		g.text(g.pick(countries))
		g.text(g.pick(statuses))
		g.integer(g.skewed(20))
		g.float(float64(99+g.skewed(50000))/100, 2)
		g.float(float64(g.IntN(7))*0.05, 2)
		g.text(strconv.FormatBool(g.IntN(10) == 0))
		if g.IntN(3) == 0 {
			g.sentence(latin, 4+g.IntN(8), gap)
		} else {
			g.text("")
		}
	}}
}

func numbered(prefix string, n int) string {
	names := make([]string, n)
	for i := range names {
		names[i] = prefix + strconv.Itoa(i)
	}
	return strings.Join(names, ",")
}

func numbers(columns int) shape {
	return shape{numbered("m", columns), func(g *generator) {
		for i := range columns {
			if size := []int{100, 10_000, 1_000_000}[i/2%3]; i%2 == 0 {
				g.integer(g.IntN(size))
			} else {
				g.float(float64(g.IntN(10*size)-2*size)/1000, 3)
			}
		}
	}}
}

func texts(words []string) shape {
	return shape{"digest,email,address,city,comment", func(g *generator) {
		g.line = fmt.Appendf(g.line, "h%015x%016x,%s.%s@%s.example,", g.Uint64()>>4, g.Uint64(), g.pick(latin), g.pick(latin), latin[g.IntN(50)])
		g.line = fmt.Appendf(g.line, `"%d %s %s, %d",`, 1+g.IntN(300), g.pick(words), g.pick(words), 10000+g.IntN(90000))
		g.text(words[g.IntN(500)])
		g.sentence(words, 10+g.IntN(25), ", ")
	}}
}

var (
	mixed = orders(", ")

	doubles = shape{numbered("x", 12), func(g *generator) {
		for range 12 {
			g.float(g.NormFloat64()*100, -1)
		}
	}}

	sparse = shape{numbered("c", 80), func(g *generator) {
		g.integer(g.index)
		for i := 1; i < 80; i++ {
			switch {
			case g.IntN(20) > 0:
				g.text("")
			case i%2 == 0:
				g.integer(g.IntN(1000))
			default:
				g.text(latin[g.IntN(100)])
			}
		}
	}}

	// entities lists the same things every day, each once, with figures that drift.
	entities = shape{"id,name,group,description,stock,price,changed", func(g *generator) {
		entity := generator{Rand: rand.New(rand.NewPCG(11, uint64(g.index))), line: g.line}
		entity.integer(entity.IntN(1 << 30))
		entity.text(entity.pick(latin) + "-" + entity.pick(latin))
		entity.text(latin[entity.IntN(40)])
		entity.sentence(latin, 5+entity.IntN(25), ", ")
		g.line = entity.line
		g.integer(entity.skewed(5000) + g.day.YearDay()*entity.IntN(3) + g.IntN(3))
		g.float(float64(entity.skewed(20000)+g.day.YearDay()/30)/100, 2)
		g.text(g.day.AddDate(0, 0, -g.skewed(90)).Format(time.DateOnly))
	}}

	noise = shape{"id,payload", func(g *generator) {
		g.integer(g.index)
		for range 50_000 {
			g.line = append(g.line, byte('a'+g.IntN(26)))
		}
		g.text("")
	}}

	digits = shape{"m0", func(g *generator) { g.integer(g.IntN(10)) }}

	widening = shape{mixed.header + ",weight", func(g *generator) {
		if mixed.row(g); g.final {
			g.text("2.5")
		} else {
			g.integer(g.IntN(1000))
		}
	}}

	allQuoted = shape{mixed.header, func(g *generator) {
		mixed.row(g)
		fields := strings.SplitN(strings.TrimSuffix(string(g.line), ","), ",", 12)
		g.line = g.line[:0]
		for _, field := range fields {
			g.text(`"` + strings.Trim(field, `"`) + `"`)
		}
	}}
)
