package ingest_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/dayfold/dayfold/ingest"
	"github.com/dayfold/dayfold/ingest/internal/database"
	"github.com/dayfold/dayfold/partition"
)

// clerk changes the orders at random. Every change keeps the sum of the amounts at zero, so a table that mixes two moments shows it.
type clerk struct {
	shop   *shop
	random *rand.Rand
	pairs  int
}

// firstOpenDay leaves the oldest day alone, which could be taken for purged.
const firstOpenDay, openDays = "0520", 50

func (c *clerk) someTime() string {
	times := []string{"00:00:00", "12:00:00", "23:59:59.999999"}
	return fmt.Sprintf("'%s %s'", day(firstOpenDay)+partition.Day(c.random.IntN(openDays)), times[c.random.IntN(len(times))])
}

func (c *clerk) nextStatement() string {
	mark := c.shop.nextMark()
	pair := 2 + 2*c.random.IntN(c.pairs+1)
	switch c.random.IntN(6) {
	case 0:
		return fmt.Sprintf("DELETE FROM orders WHERE id IN (%d, %d)", pair, pair+1)
	case 1:
		return fmt.Sprintf("UPDATE orders SET amount = -amount, updated_at = %s WHERE id IN (%d, %d)", mark, pair, pair+1)
	case 2:
		return fmt.Sprintf("UPDATE orders SET created_at = %s, updated_at = %s WHERE id = %d", c.someTime(), mark, pair)
	}
	c.pairs++
	return fmt.Sprintf("INSERT INTO orders VALUES (%d, %s, %d, %s), (%d, %s, -%[3]d, %[4]s)", 2*c.pairs, c.someTime(), c.pairs, mark, 2*c.pairs+1, c.someTime())
}

// during keeps changing the orders until work is done.
func (c *clerk) during(work func()) {
	done := make(chan struct{})
	var writer sync.WaitGroup
	var failure error
	writer.Go(func() {
		for n := 0; n < 150 && failure == nil; n++ {
			select {
			case <-done:
				return
			default:
				_, failure = c.shop.db.ExecContext(c.shop.Context(), c.nextStatement())
			}
		}
	})
	work()
	close(done)
	writer.Wait()
	c.shop.check(failure)
}

// queried returns "0601 7 -3" for each order, in order.
func (s *shop) queried() (found []string) {
	rows, err := s.db.QueryContext(s.Context(), "SELECT created_at, id, amount FROM orders")
	s.check(err)
	for rows.Next() {
		var moment string
		var id int
		var amount float64
		s.check(rows.Scan(&moment, &id, &amount))
		found = append(found, fmt.Sprintf("%.10s %d %.2f", moment, id, amount))
	}
	s.check(rows.Err())
	s.check(rows.Close())
	slices.Sort(found)
	return found
}

// loadedOrders is like queried for the table, and adds up the amounts.
func (s *shop) loadedOrders() (found []string, sum float64) {
	table := s.table()
	for i, row := range table.Rows {
		cells := strings.Split(row, "|")
		var amount float64
		_, err := fmt.Sscan(cells[2], &amount)
		s.check(err)
		sum += amount
		found = append(found, table.Days[i]+" "+cells[0]+" "+cells[2])
	}
	slices.Sort(found)
	return found, sum
}

func TestDatabaseHistoriesEndEqualToTheQuery(t *testing.T) {
	usual := database.SpoolBytes
	defer func() { database.SpoolBytes = usual }()
	for seed, spoolBytes := range []int64{usual, 1} { // with the second, each partition is fetched by itself
		database.SpoolBytes = spoolBytes
		inEachMode(t, func(s *shop, _ string) {
			c := clerk{shop: s, random: rand.New(rand.NewPCG(uint64(seed), 17))}
			s.exec("INSERT INTO orders VALUES (0, '2024-03-01 00:00:00', 0, %s)", s.nextMark())
			for range 8 {
				for range 15 {
					s.exec("%s", c.nextStatement())
				}
				c.during(func() { s.refresh() })
				_, sum := s.loadedOrders()
				s.equal(sum, 0.0)
			}
			s.refresh()
			loaded, _ := s.loadedOrders()
			s.equal(loaded, s.queried())
			s.equal(s.verify(), []string(nil))
			s.isIdle()
		})
	}
}

func TestDatabaseLargerThanTheSpool(t *testing.T) {
	usual := database.SpoolBytes
	defer func() { database.SpoolBytes = usual }()
	database.SpoolBytes = 100 << 10
	inEachMode(t, func(s *shop, mode string) {
		s.exec("CREATE TABLE wide (note TEXT)").exec("INSERT INTO wide VALUES ('%s')", strings.Repeat("é", 15_000))
		for id := range 320 { // the days take turns
			s.order([]string{"0110", "0601", "0602", "0701"}[id%4], id, id)
		}
		s.asks("SELECT * FROM orders, wide", mode).refresh()
		loaded, _ := s.loadedOrders()
		s.equal(loaded, s.queried())
		s.isIdle()
		s.update("amount = 0", "id IN (1, 3)")
		s.equal(changes(s.refresh()), "2024-Q2-06 rebuilt, 2024-Q3-07 rebuilt")
		s.run(ingest.Request{Rebuild: &partition.Selection{All: true}})
		loaded, _ = s.loadedOrders()
		s.equal(loaded, s.queried())
		s.equal(s.verify(), []string(nil))
	})
}
